"""What became of every input row."""

from pydantic import BaseModel

from cup.settings.ingest import RatingScale


class RowCounts(BaseModel):
    """The rows of one role's files, each counted once."""

    read: int
    kept: int
    superseded: int
    filtered: int = 0
    rejected: int

    def sentence(self) -> str:
        return (
            f"{self.read:,} read = {self.kept:,} kept + {self.superseded:,} superseded"
            f" + {self.filtered:,} filtered out + {self.rejected:,} rejected"
        )


class RejectedRow(BaseModel):
    file: str
    line: int
    reason: str

    def sentence(self) -> str:
        return f"{self.file} line {self.line}: {self.reason}"


class IngestSummary(BaseModel):
    reviews: RowCounts
    items: RowCounts
    users: int
    likes: int
    like_rule: str
    rating_scale: RatingScale = "auto"
    """As all the ratings showed it to be. One reader's few ratings may not show it."""
    notes: list[str] = []
    """How each file was understood."""
    first_rejected: list[RejectedRow] = []

    def lines(self) -> list[str]:
        """The summary as plain text."""
        lines = [
            *self.notes,
            f"Reviews: {self.reviews.sentence()}",
            f"Items: {self.items.sentence()}",
            f"Users: {self.users:,}, with {self.likes:,} likes ({self.like_rule})",
        ]
        if self.first_rejected:
            lines.append("Rejected rows (`cup export rejected --out FILE` lists them all):")
            lines += [f"  {row.sentence()}" for row in self.first_rejected]
        return [line.replace("\n", " ") for line in lines]

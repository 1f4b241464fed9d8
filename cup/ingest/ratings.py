"""Ratings as people write them, and which of them are likes."""

from dataclasses import dataclass, field

import polars as pl

from cup.errors import CupError
from cup.ingest.cells import tidy
from cup.settings.ingest import IngestSettings, RatingScale

STARS, LIKE, UP, DOWN = 5, 4.0, 5.0, 1.0
UP_WORDS = "true|t|yes|y|(?:thumbs?[ _-]?)?up|liked?|recommend(?:ed)?|positive|👍.?"
DOWN_WORDS = "false|f|no|n|(?:thumbs?[ _-]?)?down|disliked?|not[ _-]recommended|negative|👎.?"
NUMBER = r"[+-]?\d+(?:\.\d+|,\d\d?)?(?:e[+-]?\d+)?"
SPELLED = rf"^(?P<number>{NUMBER})(?: ?(?:/|out of|of) ?(?P<top>\d+)(?:[.,]0)?)?(?: ?(?:stars?|★|⭐.?|\*))?$"


@dataclass
class Ratings:
    """Reads ratings, and learns their scale from all that it has read."""

    settings: IngestSettings
    values: set[float] = field(default_factory=set)
    """The distinct numbers seen, until there are too many for thumbs."""
    has_thumbs: bool = False

    def read(self, rows: pl.DataFrame, name: str, only_thumbs: bool) -> pl.DataFrame:
        """For the text in `rating`: `number`, `thumb` (whether it is up) and `unreadable`."""
        cells = rows["rating"]
        number = cells.cast(pl.Float32, strict=False)
        if number.null_count() == cells.null_count() and number.is_finite().all():
            read = pl.select(
                number=number, top=pl.lit(None, pl.Float32), thumb=pl.lit(None, pl.Boolean), unreadable=False
            )
        else:
            read = _spelled_out(tidy(cells).str.to_lowercase())
        if only_thumbs and read["number"].is_in([-1.0, 0.0, 1.0]).all():
            read = read.with_columns(thumb=pl.coalesce("thumb", pl.col("number") > 0), number=pl.lit(None, pl.Float32))
        if self.settings.rating_scale == "none":
            return read.with_columns(unreadable=False)
        self._check_range(rows, read, name)
        if len(self.values) <= 3:
            self.values.update(read["number"].drop_nulls().unique().head(4))
        self.has_thumbs |= read["thumb"].null_count() < read.height
        return read

    def _check_range(self, rows: pl.DataFrame, read: pl.DataFrame, name: str) -> None:
        if self.settings.like_threshold is not None or self.settings.rating_scale == "thumbs":
            return
        outside = ((read["number"] > STARS) | (read["number"] < -1) | (read["top"] != STARS)).arg_true()
        if outside.len():
            row = rows.row(outside[0], named=True)
            raise CupError(
                f"{name} line {row['line']}: the rating {row['rating'][:40]!r} is not on a scale of 1 to 5. "
                "Say which rating counts as a like, for example --set ingest.like_threshold=8 on a scale of 10."
            )

    @property
    def scale(self) -> RatingScale:
        if self.settings.rating_scale != "auto":
            return self.settings.rating_scale
        if self.settings.like_threshold is None and self.values in ({0, 1}, {-1, 1}, {-1, 0, 1}):
            return "thumbs"
        if self.values - {0}:
            return "stars"
        return "thumbs" if self.has_thumbs else "none"

    @property
    def threshold(self) -> float:
        return LIKE if self.settings.like_threshold is None else self.settings.like_threshold

    def rule(self) -> str:
        rules = {"none": "every review, as there are no ratings", "thumbs": "a thumb up"}
        return rules.get(self.scale, f"a rating of {self.threshold:g} or more")

    def settle(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Turn `number` and `thumb` into `rating` and `liked`, once every rating has been read."""
        number, thumb = pl.col("number"), pl.col("thumb")
        if self.scale == "none":
            return rows.with_columns(rating=pl.lit(None, pl.Float32), liked=True).drop("number", "thumb")
        if self.scale == "thumbs":
            # Beside -1 for down, 0 is no opinion.
            thumb = pl.coalesce(thumb, pl.when((number != 0) | (-1 not in self.values)).then(number > 0))
        # 0 and -1 stand for unrated, unless the user's own scale reaches down to them.
        stars = pl.when((number > 0) | (self.threshold <= 0)).then(number)
        return rows.with_columns(
            rating=pl.when(thumb).then(UP).when(~thumb).then(DOWN).otherwise(stars).cast(pl.Float32),
            liked=pl.coalesce(thumb, stars >= pl.lit(self.threshold, pl.Float32), False),
        ).drop("number", "thumb")


def _spelled_out(cells: pl.Series) -> pl.DataFrame:
    cell = pl.col("cell")
    parts = cell.str.replace("−", "-").str.extract_groups(SPELLED)
    drawn = pl.when(cell.str.contains(r"^[★⭐*][★⭐*\ufe0f ]*☆*$")).then(cell.str.count_matches("[★⭐*]"))
    number = pl.coalesce(parts.struct["number"].str.replace(",", ".").cast(pl.Float32, strict=False), drawn)
    number = pl.when(number.is_finite()).then(number).cast(pl.Float32)
    up, down = cell.str.contains(f"^(?:{UP_WORDS})$"), cell.str.contains(f"^(?:{DOWN_WORDS})$")
    unrated = cell.is_null() | cell.is_in(["unrated", "not rated", "no rating"])
    return cells.to_frame("cell").select(
        number=number,
        top=parts.struct["top"].cast(pl.Float32, strict=False),
        thumb=pl.when(up | down).then(up),
        unreadable=~unrated & number.is_null() & ~up & ~down,
    )

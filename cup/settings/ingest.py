"""Settings of the ingest stage."""

from typing import Literal

from pydantic import Field, field_validator

from cup.settings.section import Section

ReviewColumn = Literal["user_id", "item_id", "rating", "text", "headline", "timestamp"]
ItemColumn = Literal["item_id", "title", "tags", "description", "author", "work_id", "isbn"]
RatingScale = Literal["auto", "stars", "thumbs", "none"]


class IngestSettings(Section):
    like_threshold: float | None = None
    """The lowest rating that counts as a like. Unset, it is 4, and ratings outside 0 to 5 are refused."""
    rating_scale: RatingScale = "auto"
    """With `stars` 0 is unrated, with `thumbs` a positive number is a like, and with `none` every review is one.
    `auto` takes ratings that are all 1 or 0, or 1 or -1, for thumbs."""
    review_columns: dict[ReviewColumn, str] = Field(default={})
    """The reviews' column for `user_id`, `item_id`, `rating`, `text`, `headline` or `timestamp`, where it has no
    usual name. An empty name leaves the column out."""
    item_columns: dict[ItemColumn, str] = Field(default={})
    """The items' column for `item_id`, `title`, `tags`, `description`, `author`, `work_id` or `isbn`."""
    review_encoding: str | None = None
    """The encoding of the reviews' files, such as `cp1252`. Unset, it is UTF-8 or what a byte-order mark says."""
    item_encoding: str | None = None
    """The same for the items' files."""
    review_quotes: bool = True
    """Whether a double quote at the start of a review's cell opens a quoted cell. If not, each line is one row."""
    item_quotes: bool = True
    """The same for the items' files."""
    separator: str | None = Field(default=None, pattern=r'^[^"\r\n\x00]$')
    """A character that may separate cells, besides the comma, semicolon, tab and bar."""
    date_order: Literal["auto", "day-first", "month-first"] = "auto"
    """How to read 02/03/2024. `auto` goes by the file's other dates, and stops if they do not settle it."""
    time_format: str | None = None
    """A strptime pattern for times in an unusual spelling, such as `%d%m%Y`."""
    min_likes: int = Field(default=0, ge=0)
    """Keep only users with at least this many likes."""
    text_rich_users: int = Field(default=0, ge=0)
    """Keep only this many users, those whose reviews are longest on average. 0 keeps all."""
    sample_users: int = Field(default=0, ge=0)
    """Keep only a seeded sample of this many users. 0 keeps all."""
    sample_seed: int = 0
    """Chooses the sample of users."""
    unreviewed_items: Literal["auto", "keep", "drop"] = "auto"
    """What to do with items that no kept user reviewed. `auto` drops them only with `sample_users` or
    `text_rich_users`, so that a trial does not encode a whole catalogue."""

    @field_validator("review_encoding", "item_encoding")
    @classmethod
    def _known_encoding(cls, name: str | None) -> str | None:
        try:
            "\n".encode(name or "utf-8")
        except (LookupError, ValueError) as error:
            raise ValueError("name an encoding such as cp1252 or shift_jis") from error
        return name

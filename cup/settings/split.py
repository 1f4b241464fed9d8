"""Settings of the split stage."""

from datetime import date
from typing import Literal, Self

from pydantic import Field, NonNegativeInt, PositiveInt, model_validator

from cup.settings.section import Section


class SplitSettings(Section):
    method: Literal["author", "author-count", "random", "time"] = "author"
    """What is held out: a hashed share of each user's authors, an exact count of them (the paper's way),
    a hashed share of single reviews, or everything after one global time."""
    validation: float = Field(0.2, gt=0, lt=0.5)
    """The share that chooses the epoch and the blend."""
    test: float = Field(0.2, gt=0, lt=0.5)
    """The share that is reported."""
    cutoff: date | None = None
    """With `time`: the first day of the test part. Unset, the latest `test` share of reviews is."""
    min_authors: PositiveInt = 3
    """Users with likes by fewer authors are trained on and served, but not evaluated."""
    max_users: NonNegativeInt = 2000
    """Evaluate a hashed sample of at most this many users; 0 means all."""
    new_validation_items: float = Field(0.1, ge=0, lt=0.5)
    """The share of items whose every review goes to validation, to stand in for new items."""
    new_test_items: float = Field(0.03, ge=0, lt=0.5)
    """The same for the test part."""
    seed: NonNegativeInt = 0
    """Seeds every hash."""

    @model_validator(mode="after")
    def _cutoff_needs_time(self) -> Self:
        if self.cutoff and self.method != "time":
            raise ValueError("split.cutoff needs split.method=time")
        return self

"""The interface that every profile method has."""

from collections.abc import Callable
from dataclasses import dataclass

import polars as pl

from cup.settings.profiles import ProfileSettings


@dataclass(frozen=True)
class Material:
    """What a method may draw on."""

    likes: pl.DataFrame
    """The reviews that are likes, by user and then best-rated first."""
    items: pl.DataFrame
    settings: ProfileSettings


@dataclass(frozen=True)
class Method:
    propose: Callable[[Material], pl.DataFrame]
    """Candidate pieces as (user_id, item_id, text), each user's best first. The budget is applied later."""
    source: str = "review"
    """What the pieces are: words of a `review`, words of an `item`, or `generated`."""
    separator: str = " "

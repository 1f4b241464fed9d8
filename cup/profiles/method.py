"""The interface that every profile method has."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import polars as pl

from cup.profiles.workshop import Locate, Workshop
from cup.settings.profiles import ProfileSettings

CANDIDATES = pl.Schema({"user_id": pl.String(), "item_id": pl.String(), "text": pl.String()})


@dataclass(frozen=True)
class Material:
    """What a method may draw on."""

    likes: pl.DataFrame
    """The reviews that are likes, by user and then best-rated first."""
    items: pl.DataFrame
    settings: ProfileSettings
    workshop: Workshop

    def liked_items(self) -> pl.DataFrame:
        return self.items.filter(self.items["item_id"].is_in(self.likes["item_id"].implode()))


@dataclass(frozen=True)
class Method:
    propose: Callable[[Material], pl.DataFrame]
    """Candidate pieces as (user_id, item_id, text), each user's best first. The budget is applied later."""
    source: str = "review"
    """What the pieces are: words of a `review`, words of an `item`, or `generated`."""
    separator: str = " "
    reads: tuple[str, ...] = ()
    """Its own settings, which are in the key only when it is chosen."""
    models: Mapping[str, Locate] = field(default_factory=dict)
    """Its settings that name a pretrained model, whose revision is in the key when it is chosen."""
    paced_by: tuple[str, ...] = ()
    """Its settings that cannot change a result, and are never in the key."""
    remote: bool = False
    """It sends reviews to a server."""

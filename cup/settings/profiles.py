"""Settings of the profiles stage."""

from typing import Literal

from pydantic import Field, NonNegativeInt, PositiveInt

from cup.settings.section import Section


class ProfileSettings(Section):
    method: Literal["weighted-sentences", "weighted-phrases", "random-sentences", "all-text", "item-tags"] = (
        "weighted-sentences"
    )
    """How the pieces of a profile are chosen."""
    budget: int = Field(128, ge=8, le=512)
    """The most tokens in a profile, counted by the encoder's tokenizer with its special ones."""
    chunks: PositiveInt = 1
    """Texts per user, each within the budget."""
    item_share: float = Field(0.0, ge=0, le=1)
    """The part of the budget that goes to the liked items' titles and tags."""
    tidy: bool = True
    """Keep links, markup, ASCII art, repeats, typos and very short sentences from crowding out content."""
    language: str = "en"
    """The reviews' language, for splitting sentences and for the built-in idf."""
    idf_table: str | None = None
    """A table made by `cup idf`. Unset, idf is estimated from wordfreq."""
    ngram: int = Field(1, ge=1, le=3)
    """Words per phrase in `weighted-phrases`."""
    seed: NonNegativeInt = 0
    """Seeds `random-sentences`."""

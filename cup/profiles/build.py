"""Builds the profiles table with the chosen method."""

import numpy as np
import polars as pl
from tokenizers import Tokenizer

from cup.profiles import chatgpt, controls, similar_sentences, t5_keywords, weighted_phrases, weighted_sentences
from cup.profiles.budget import PIECE, Packer
from cup.profiles.method import Material
from cup.profiles.workshop import Workshop
from cup.settings.profiles import ProfileSettings

METHODS = {
    "weighted-sentences": weighted_sentences.METHOD,
    "weighted-phrases": weighted_phrases.METHOD,
    "similar-sentences": similar_sentences.METHOD,
    "chatgpt": chatgpt.METHOD,
    "t5-keywords": t5_keywords.METHOD,
    "random-sentences": controls.RANDOM_SENTENCES,
    "all-text": controls.ALL_TEXT,
    "item-tags": controls.ITEM_TAGS,
}
# Those that need no model and no network.
LIGHT_METHODS = tuple(name for name, method in METHODS.items() if not (method.models or method.remote))

PROFILES = pl.Schema(
    {"user_id": pl.String(), "chunk": pl.Int32(), "text": pl.String(), "tokens": pl.Int32(), "pieces": pl.List(PIECE)}
)


def build_profiles(
    reviews: pl.DataFrame,
    items: pl.DataFrame,
    settings: ProfileSettings,
    tokenizer: Tokenizer,
    workshop: Workshop | None = None,
) -> pl.DataFrame:
    """A row for each user and chunk, sorted by both. A profile depends on its user's reviews and their items alone."""
    if reviews.is_empty():
        return PROFILES.to_frame()
    likes = reviews.filter(reviews["liked"]).sort(
        "user_id", "rating", "item_id", descending=[False, True, False], nulls_last=True
    )
    users, workshop = reviews["user_id"].unique().sort(), workshop or Workshop()
    method, packer = METHODS[settings.method], Packer(tokenizer, settings, users)
    own = packer.measure(method.propose(Material(likes, items, settings, workshop)), method)
    if method is controls.ITEM_TAGS:
        return packer.pack(own, None)
    if not settings.item_share:
        speechless = users.filter(np.diff(own.bounds) == 0)
        if speechless.is_empty():
            return packer.pack(own, None)
        likes = likes.filter(pl.col("user_id").is_in(speechless.implode()))
    tags = controls.item_tags(Material(likes, items, settings, workshop))
    return packer.pack(own, packer.measure(tags, controls.ITEM_TAGS))

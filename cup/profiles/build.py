"""Builds the profiles table with the chosen method."""

import polars as pl
from tokenizers import Tokenizer

from cup.profiles import controls, weighted_phrases, weighted_sentences
from cup.profiles.budget import Packer
from cup.profiles.method import Material, Method
from cup.settings.profiles import ProfileSettings

METHODS = {
    "weighted-sentences": Method(weighted_sentences.propose),
    "weighted-phrases": Method(weighted_phrases.propose, separator=", "),
    "random-sentences": Method(controls.random_sentences),
    "all-text": Method(controls.all_text),
    "item-tags": Method(controls.item_tags, source="item"),
}

PIECE = pl.Struct({"text": pl.String, "item_id": pl.String, "source": pl.String})
PROFILES = pl.Schema(
    {"user_id": pl.String(), "chunk": pl.Int32(), "text": pl.String(), "tokens": pl.Int32(), "pieces": pl.List(PIECE)}
)


def build_profiles(
    reviews: pl.DataFrame, items: pl.DataFrame, settings: ProfileSettings, tokenizer: Tokenizer
) -> pl.DataFrame:
    """A row for each user and chunk, sorted by both. A profile depends on its own user's reviews alone."""
    likes = reviews.filter("liked").sort("user_id", "rating", "item_id", descending=[False, True, False])
    method, packer = METHODS[settings.method], Packer(tokenizer, settings)
    pieces = packer.measure(method.propose(Material(likes, items, settings)), method.source, method.separator)
    if not settings.item_share:
        likes = likes.filter(~pl.col("user_id").is_in(list(pieces)))
    item_pieces = packer.measure(controls.item_tags(Material(likes, items, settings)), "item", " ")
    rows = [
        (user, number, chunk)
        for user in reviews["user_id"].unique().sort()
        for number, chunk in enumerate(packer.pack(pieces.get(user, []), item_pieces.get(user, [])))
    ]
    chunks = [chunk for _, _, chunk in rows]
    tokens = list(packer.enforce(chunks))
    used = pl.DataFrame(
        [(row, *piece[:3]) for row, chunk in enumerate(chunks) for piece in chunk.pieces],
        schema={"row": pl.UInt32, **PIECE.to_schema()},
        orient="row",
    )
    profiles = pl.DataFrame(
        [(user, number, chunk.text, count) for (user, number, chunk), count in zip(rows, tokens, strict=True)],
        schema=dict(list(PROFILES.items())[:4]),
        orient="row",
    )
    by_row = used.group_by("row").agg(pieces=pl.struct(pl.exclude("row")))
    joined = profiles.with_row_index("row").join(by_row, on="row", how="left", maintain_order="left")
    return joined.drop("row").with_columns(pl.col("pieces").fill_null([]))

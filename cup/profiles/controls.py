"""Methods with no judgement, to measure the others against."""

import polars as pl

from cup.hashing import draw
from cup.profiles.items import title_and_tags
from cup.profiles.method import Material, Method
from cup.profiles.sentences import review_sentences


def all_text(material: Material) -> pl.DataFrame:
    return review_sentences(material.likes, material.settings).table


def random_sentences(material: Material) -> pl.DataFrame:
    sentences = all_text(material)
    chances = draw(sentences["text"], material.settings.seed, "sentence")
    return sentences.sort(pl.lit(pl.Series(chances, dtype=pl.Float64)), maintain_order=True)


def item_tags(material: Material) -> pl.DataFrame:
    named = material.liked_items().select("item_id", text=title_and_tags())
    return material.likes.select("user_id", "item_id").join(named, on="item_id", maintain_order="left")


ALL_TEXT = Method(all_text)
RANDOM_SENTENCES = Method(random_sentences, reads=("seed",))
ITEM_TAGS = Method(item_tags, source="item")

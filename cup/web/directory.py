"""Finds items by their titles and users by their ids, as somebody types."""

import random
from typing import Any

import polars as pl

from cup.serving.recommender import Recommender

DESCRIPTION_CHARACTERS, MOST_WORDS = 300, 12


class Directory:
    def __init__(self, recommender: Recommender) -> None:
        bundle, self._items, self._users = recommender.bundle, recommender.items, recommender.users
        reviews = bundle.lake.table(bundle.artifact, "reviews", ["item_id"]).group_by("item_id").len("reviews")
        self._titles = (
            self._items.with_row_index("row")
            .join(reviews, on="item_id", how="left")
            .sort("reviews", "row", descending=[True, False], nulls_last=True)
            .select(
                "row",
                "work_id",
                title=_folded(pl.col("title")),
                words=_folded(pl.concat_str("title", "author", separator=" ", ignore_nulls=True)),
            )
            .rechunk()
        )
        self._rows = {item_id: row for row, item_id in enumerate(self._items["item_id"])}
        self._lower_ids = self._users.str.to_lowercase()

    def titles(self, typed: str, limit: int) -> list[dict[str, Any]]:
        """Those whose title and author hold every word: an exact title first, then by number of reviews."""
        folded: str = pl.select(_folded(pl.lit(typed))).item()
        found = self._titles if folded or not typed.strip() else self._titles.clear()
        for word in sorted(set(folded.split()), key=lambda word: (-len(word), word))[:MOST_WORDS]:
            found = found.filter(found["words"].str.contains(word, literal=True))
        title = found["title"]
        tiers = title == folded, title.str.starts_with(folded), title.str.contains(f" {folded}", literal=True)
        best = pl.concat([*(found.filter(tier).head(10 * limit) for tier in tiers), found.head(10 * limit)])
        rows = best.unique("work_id", keep="first", maintain_order=True)["row"].head(limit)
        return self._items[rows].select("item_id", "title", "author", "tags").to_dicts()

    def users(self, typed: str, limit: int) -> list[str]:
        """Ids that hold what was typed, an exact one first. With nothing typed, some drawn at random."""
        if not (typed := typed.strip()):
            return self._users.gather(random.sample(range(len(self._users)), min(limit, len(self._users)))).to_list()
        found = self._users.filter(self._lower_ids.str.contains(typed.lower(), literal=True))
        return list(dict.fromkeys([*found.filter(found == typed), *found.head(limit)]))[:limit]

    def has(self, item_id: str) -> bool:
        return item_id in self._rows

    def describe(self, item_id: str) -> dict[str, Any]:
        item = self._items.row(self._rows[item_id], named=True)
        return item | {"description": item["description"][:DESCRIPTION_CHARACTERS]}


def _folded(text: pl.Expr) -> pl.Expr:
    """Without case, accents or punctuation."""
    plain = text.str.normalize("NFKD").str.to_lowercase().str.replace_all(r"[\u0300-\u036f'’]", "")
    return plain.str.replace_all(r"[\W_]+", " ").str.strip_chars()

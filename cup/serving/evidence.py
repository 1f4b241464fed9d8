"""Why an item is recommended: how far its score falls without each sentence and each liked item."""

import numpy as np
import polars as pl

from cup.serving.bundle import Bundle
from cup.serving.persons import Person

EVIDENCE = pl.List(pl.Struct({"kind": pl.String, "text": pl.String, "item_id": pl.String, "effect": pl.Float32}))
CITED_OF_EACH_KIND = 3
# Of a reader with more, those nearest to the listed items are tried.
MOST_LIKES_TRIED = 100
# Smaller than this, an effect is rounding.
LEAST_EFFECT = 1e-5


def evidence_for(person: Person, listed: pl.Series, bundle: Bundle) -> pl.Series:
    """For each listed item, the pieces of the profile and the likes that raise its score most."""
    catalogue, vectors = bundle.catalogue, bundle.item_vectors
    recommended, liked = vectors[catalogue.rows(listed)], catalogue.rows(person.reviews.filter("liked")["item_id"])
    nearness = (vectors.dense[liked] @ recommended.dense.T).max(axis=1)
    likes = catalogue.items.select("item_id", "title")[liked[np.argsort(-nearness, kind="stable")[:MOST_LIKES_TRIED]]]
    lessened = [*map(person.without_piece, range(len(person.pieces))), *map(person.without_review, likes["item_id"])]
    scores = bundle.embed([person, *lessened]).scores(recommended)
    clues = [
        *({"kind": "sentence", "text": text, "item_id": item} for _, text, item in person.pieces.rows()),
        *({"kind": "item", "text": title, "item_id": item} for item, title in likes.rows()),
    ]
    kinds = np.split(np.arange(len(clues)), [len(person.pieces)])
    cited = []
    for effects in (scores[0] - scores[1:]).T:
        best = np.concatenate([kind[np.argsort(-effects[kind], kind="stable")[:CITED_OF_EACH_KIND]] for kind in kinds])
        best = best[np.argsort(-effects[best], kind="stable")]
        cited.append([clues[clue] | {"effect": float(effects[clue])} for clue in best if effects[clue] > LEAST_EFFECT])
    return pl.Series("evidence", cited, EVIDENCE)

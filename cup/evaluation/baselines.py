"""What people would run instead, as vectors that go through the same protocols as the model."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import numpy as np
import polars as pl

from cup.evaluation.metrics import mean_ndcg
from cup.evaluation.protocols import Exam
from cup.ranking.bm25 import documents_of
from cup.ranking.pairs import Axes
from cup.ranking.terms import count_terms, smooth_idf, tf_idf, vocabulary_of
from cup.ranking.vectors import Floats, Matrix, Vectors
from cup.settings.training import RelatednessSettings
from cup.training.relatedness import factorize

ALS_GRID = [
    RelatednessSettings(factors=factors, regularization=regularization, confidence=confidence)
    for factors, (regularization, confidence) in product([16, 64], [(1, 3), (10, 3), (10, 10), (30, 10), (100, 30)])
]


@dataclass(frozen=True)
class TrainingData:
    axes: Axes
    reviews: pl.DataFrame
    validation: Exam
    embed_items: Callable[[], Floats]
    """The pretrained encoder's mean-pooled vectors."""

    @cached_property
    def likes(self) -> Matrix:
        return self.axes.likes(self.reviews)


def popularity(data: TrainingData) -> tuple[Vectors, Vectors]:
    return Vectors.of(np.ones((len(data.axes.users), 1), np.float32)), Vectors.of(data.likes.sum(axis=0)[:, None])


def als(data: TrainingData) -> tuple[Vectors, Vectors]:
    """The best of a grid on validation."""
    grid = ALS_GRID if len(data.validation.likes) else [RelatednessSettings()]
    models = ((Vectors.of(users), Vectors.of(items)) for users, items in (factorize(data.likes, s) for s in grid))
    return max(models, key=lambda model: mean_ndcg(data.validation.full(*model).likes) if len(grid) > 1 else 0)


def tfidf(data: TrainingData) -> tuple[Vectors, Vectors]:
    """Similarity to the liked items."""
    documents = documents_of(data.axes.items)
    counts = count_terms(documents, vocabulary_of(documents))
    items = tf_idf(counts, smooth_idf(counts))
    return Vectors.of(data.likes @ items), Vectors.of(items)


def untuned_encoder(data: TrainingData) -> tuple[Vectors, Vectors]:
    """Similarity to the liked items."""
    items = data.embed_items()
    items /= np.linalg.norm(items, axis=1, keepdims=True)
    return Vectors.of(data.likes @ items), Vectors.of(items)


BASELINES = {"popularity": popularity, "als": als, "tfidf": tfidf, "untuned-encoder": untuned_encoder}

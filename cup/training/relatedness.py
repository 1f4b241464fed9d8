"""Item relatedness from implicit's ALS."""

import numpy as np
import polars as pl
from scipy import sparse

from cup.ranking.pairs import Axes
from cup.ranking.vectors import Floats, Matrix
from cup.settings.training import RelatednessSettings
from cup.threads import one_blas_thread


def factorize(likes: Matrix, settings: RelatednessSettings) -> tuple[Floats, Floats]:
    """User and item factors. An item that nobody likes gets a zero vector."""
    from implicit.cpu.als import AlternatingLeastSquares

    with one_blas_thread():  # ALS has threads of its own
        model = AlternatingLeastSquares(
            factors=settings.factors,
            regularization=settings.regularization,
            alpha=settings.confidence,
            iterations=settings.iterations,
            random_state=settings.seed,
        )
        model.fit(sparse.csr_matrix((likes.data, likes.indices, likes.indptr), likes.shape), show_progress=False)
    return model.user_factors, model.item_factors


def item_factors(reviews: pl.DataFrame, items: pl.DataFrame, settings: RelatednessSettings) -> pl.DataFrame:
    """(item_id, vector), scaled so that no dot product exceeds 1."""
    _, factors = factorize(Axes.of(reviews, items).likes(reviews), settings)
    longest = np.linalg.norm(factors, axis=1).max()
    return items.select("item_id", vector=pl.Series(factors / (longest or np.float32(1))))

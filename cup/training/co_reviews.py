"""What the pattern of reviews says without their text: which items go together, and when."""

import numpy as np
import polars as pl
from scipy import sparse

from cup.ranking.pairs import incidence
from cup.ranking.top_k import strongest
from cup.ranking.vectors import Floats, Matrix

NEIGHBOURS, SHRINKAGE = 64, 3
# A user's pairs of items grow with the square of their reviews, and say less and less.
MOST_ITEMS_PER_USER, PAIRS_PER_BLOCK = 200, 2**23
PERIODS, PERIOD_FLOOR = 32, 0.2


def damped(histories: Matrix, power: float = 0.5) -> Matrix:
    """Each row over a power of its sum, so that it counts for less than in proportion to its length."""
    return Matrix(sparse.diags_array(np.maximum(histories.sum(axis=1), 1) ** -power) @ histories, dtype=np.float32)


def neighbours(histories: Matrix, seed: int) -> Matrix:
    """items x items: each item's few nearest by the shrunk cosine of who reviewed them."""
    lots = histories.copy()
    lots.data = np.random.default_rng(seed).random(lots.nnz, np.float32) + 1
    users = Matrix(damped(histories, 0.25).multiply(strongest(lots, MOST_ITEMS_PER_USER) > 0))
    users = Matrix(users @ sparse.diags_array((users.multiply(users).sum(axis=0) + SHRINKAGE) ** -0.5))
    items = users.T.tocsr()
    block_of = ((items > 0) @ np.diff(users.indptr).astype(np.int64)).cumsum() // PAIRS_PER_BLOCK
    found = []
    for rows in np.split(np.arange(items.shape[0]), np.flatnonzero(np.diff(block_of)) + 1):
        cosines = items[rows] @ users
        cosines.data[cosines.indices == rows.repeat(np.diff(cosines.indptr))] = 0
        cosines.eliminate_zeros()
        found.append(strongest(cosines, NEIGHBOURS).sqrt())
    return sparse.vstack(found, "csr").T.tocsr()


def period_marks(reviews: pl.DataFrame) -> np.ndarray:
    """Times that have equally many reviews between them; none if the reviews have no times."""
    seconds = _seconds(reviews)
    known = seconds[np.isfinite(seconds)]
    marks = np.unique(np.quantile(known, np.linspace(0, 1, PERIODS))) if len(known) else known
    return marks if len(marks) > 1 else marks[:0]


def periods(reviews: pl.DataFrame, marks: np.ndarray) -> Floats:
    """reviews x marks: each review shared among the marks near its time."""
    if not len(marks):
        return np.zeros((len(reviews), 0), np.float32)
    places = np.interp(_seconds(reviews), marks, np.arange(len(marks))).astype(np.float32)
    nearness = np.nan_to_num(1.5 - np.abs(places[:, None] - np.arange(len(marks), dtype=np.float32))).clip(0)
    shares: Floats = nearness / nearness.sum(axis=1, keepdims=True).clip(1e-6)
    return shares


def item_periods(reviews: pl.DataFrame, marks: np.ndarray, items: int) -> Floats:
    """items x marks: the log of how much more than usual an item was reviewed then. Zero with no reviews."""
    shares = periods(reviews, marks)
    counts = incidence(reviews["row"].to_numpy(), np.arange(len(reviews)), (items, len(reviews))) @ shares
    usual = shares.sum(axis=0).clip(1e-6) / max(shares.sum(), 1e-6)
    lift = (counts / usual + SHRINKAGE) / (counts.sum(axis=1, keepdims=True) + SHRINKAGE)
    scores: Floats = np.log((lift + PERIOD_FLOOR) / (1 + PERIOD_FLOOR)).astype(np.float32)
    return scores


def _seconds(reviews: pl.DataFrame) -> np.ndarray:
    return reviews["timestamp"].dt.epoch("s").cast(pl.Float64).to_numpy()

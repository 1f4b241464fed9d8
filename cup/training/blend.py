"""Weighs the signals by how well their sum predicts the validation likes, under a softmax over the catalogue."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, sparse, special

from cup.ranking.top_k import blocks, mask
from cup.ranking.vectors import Floats, Matrix, Vectors
from cup.threads import in_threads

Signals = Mapping[str, Vectors]
Weights = dict[str, tuple[float, float]]
"""By signal, its weight for items with reviews and for items without."""

# Where the fit starts, and what it falls back on as far as the validation part is small.
USUAL: Weights = {
    "towers": (3, 3),
    "popularity": (0.8, 0),
    "time": (0.5, 0),
    "neighbours": (1, 0),
    "words": (1, 1),
    "author": (0, 1),
}
PULL_OF_USUAL = 1.0
# No signal counts against an item, and the towers always count. A new item's "popularity" is its prior.
LEAST = {"towers": (1, 1), "popularity": (0, -np.inf)}
RIVALS = 96


@dataclass(frozen=True)
class Quiz:
    """Validation likes. Rows are their users, and columns the catalogue."""

    sought: Matrix
    known: Matrix
    candidates: NDArray[np.bool_]
    is_new: NDArray[np.bool_]
    head_start: float = 0.0
    """The log of how much more of a new item's likes is sought than of another's. The prior must not learn that."""


def joined(signals: Signals) -> Vectors:
    """The sum of the signals' scores is one dot product of these."""
    parts = [signals[name] for name in USUAL]
    return Vectors(np.hstack([part.dense for part in parts]), sparse.hstack([part.sparse for part in parts], "csr"))


def weighted(items: Signals, weights: Weights, is_new: NDArray[np.bool_]) -> Signals:
    factors = {name: np.where(is_new, new, old).astype(np.float32) for name, (old, new) in weights.items()}
    return {
        name: Vectors(part.dense * factors[name][:, None], Matrix(sparse.diags_array(factors[name]) @ part.sparse))
        for name, part in items.items()
    }


def fit_blend(users: Signals, items: Signals, quiz: Quiz, start: Weights) -> tuple[Weights, float]:
    """The best weights, and the mean log-likelihood of a like under them."""
    features, offsets, shares = _sample(users, items, quiz, start)
    usual, flat = np.ravel(list(USUAL.values())), features.reshape(-1, features.shape[2])
    scale = np.sqrt(shares.sum() * flat.var(axis=0) + PULL_OF_USUAL)  # makes the problem round, and so quick

    def surprise(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logs = special.log_softmax((flat @ weights.astype(np.float32)).reshape(offsets.shape) + offsets, axis=1)
        errors = np.exp(logs)
        errors[:, 0] -= 1
        return -float(shares @ logs[:, 0].astype(np.float64)), (errors * shares[:, None]).ravel() @ flat

    def objective(scaled: np.ndarray) -> tuple[float, np.ndarray]:
        gap, (value, gradient) = scaled / scale - usual, surprise(scaled / scale)
        return value + PULL_OF_USUAL * gap @ gap / 2, (gradient + PULL_OF_USUAL * gap) / scale

    bounds = optimize.Bounds(np.ravel([LEAST.get(name, (0, 0)) for name in USUAL]) * scale)
    first = np.ravel([start[name] for name in USUAL]) * scale
    best = optimize.minimize(objective, first, jac=True, bounds=bounds, options={"gtol": 0.05}).x / scale
    weights = {name: (float(old), float(new)) for name, (old, new) in zip(USUAL, best.reshape(-1, 2), strict=True)}
    return weights, -surprise(best)[0] / float(shares.sum())


def _sample(users: Signals, items: Signals, quiz: Quiz, weights: Weights) -> tuple[Floats, Floats, Floats]:
    """Each like, followed by rivals that are drawn by their scores: the softmax's sum from a few of its terms.

    Gives likes x items x weights features, the logs of how many items each stands for, and each like's share.
    """
    head_starts = quiz.is_new * np.float32(quiz.head_start)

    def sample(block: slice) -> tuple[Floats, Floats]:
        scores = {name: users[name][block].scores(items[name]) for name in USUAL}
        total = sum(scores[name] * np.where(quiz.is_new, *weights[name][::-1]).astype(np.float32) for name in USUAL)
        total = mask(np.where(quiz.candidates, total + head_starts, -np.inf), quiz.known[block])
        chances = special.softmax(0.7 * total, axis=1)  # flatter than the scores, to suit other weights too
        marks = (np.arange(RIVALS) + 0.5) / RIVALS
        drawn = np.stack([np.searchsorted(sums, marks * sums[-1]) for sums in chances.cumsum(axis=1, dtype=np.float64)])
        rows, liked = quiz.sought[block].nonzero()
        rows, columns = rows[:, None], np.column_stack([liked, drawn[rows]])
        logs = np.where(columns == liked[:, None], -np.inf, -np.log(RIVALS * chances[rows, columns] + 1e-30))
        logs[:, 0] = 0
        classes = np.stack([~quiz.is_new[columns], quiz.is_new[columns]], axis=2)
        features = np.concatenate([scores[name][rows, columns, None] * classes for name in USUAL], axis=2)
        return features, logs + head_starts[columns]

    parts = blocks(quiz.sought.shape[0], len(quiz.is_new) * len(USUAL))
    features, offsets = zip(*in_threads(sample, parts), strict=True)
    sizes = np.diff(quiz.sought.indptr)
    return np.concatenate(features), np.concatenate(offsets), (1 / sizes.repeat(sizes)).astype(np.float32)

"""Bootstrap intervals over users, and paired tests between models."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import polars as pl
from numpy.typing import NDArray

from cup.ranking.top_k import blocks
from cup.settings.evaluate import EvaluateSettings

CONFIDENCE = 0.95
ROUNDING = 1e-9


@dataclass(frozen=True)
class Estimate:
    value: float
    interval: tuple[float, float]


@dataclass(frozen=True)
class Difference(Estimate):
    p_value: float
    """Two-sided, for there being none."""


def estimate(per_user: pl.DataFrame, settings: EvaluateSettings) -> Estimate:
    """The mean of rows of (total, count), one a user."""
    sums = per_user.select("total", "count").to_numpy().astype(np.float64)
    resampled = np.vstack(
        [
            _times_drawn(len(sums), block.start, block.stop, settings.seed) @ sums
            for block in blocks(settings.resamples, len(sums))
        ]
    )
    value, means = sums[:, 0].sum() / sums[:, 1].sum(), resampled[:, 0] / resampled[:, 1]
    low, high = np.quantile(means, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2])
    return Estimate(float(value), (float(low), float(high)))


def paired_difference(first: pl.DataFrame, second: pl.DataFrame, settings: EvaluateSettings) -> Difference | None:
    """The first model less the second, on the users that both were measured on."""
    both = first.join(second, on="user_id", maintain_order="left")
    if both.is_empty():
        return None
    both = both.with_columns(total=pl.col("total") - pl.col("total_right") * pl.col("count") / pl.col("count_right"))
    mean = estimate(both, settings)
    return Difference(mean.value, mean.interval, _sign_flip_test(both["total"].to_numpy(), settings))


def _sign_flip_test(differences: NDArray[np.float64], settings: EvaluateSettings) -> float:
    """Unlike the bootstrap, it stays valid when only a few users differ."""
    differences, as_far = differences[differences != 0], 0
    observed, random = abs(differences.sum()) * (1 - ROUNDING), np.random.default_rng(settings.seed)
    for block in blocks(settings.resamples, len(differences)):
        flipped = random.integers(2, size=(block.stop - block.start, len(differences)), dtype=np.bool_)
        as_far += int((abs(differences.sum() - 2 * (flipped @ differences)) >= observed).sum())
    return (as_far + 1) / (settings.resamples + 1)


@lru_cache(maxsize=8)
def _times_drawn(users: int, first: int, last: int, seed: int) -> NDArray[np.float64]:
    """resamples x users. Every metric of a slice has the same users, so this is worth keeping."""
    draws = np.random.default_rng([seed, first]).integers(users, size=(last - first, users))
    return np.stack([np.bincount(row, minlength=users) for row in draws]).astype(np.float64)

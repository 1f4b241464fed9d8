"""Bootstrap intervals over users, and paired tests between models."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import polars as pl
from numpy.typing import NDArray

from cup.ranking.top_k import blocks
from cup.settings.evaluate import EvaluateSettings

CONFIDENCE = 0.95


@dataclass(frozen=True)
class Estimate:
    value: float
    interval: tuple[float, float]
    p_value: float
    """Two-sided, for the value being zero."""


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
    other_side = min((means <= 0).sum(), (means >= 0).sum())
    return Estimate(float(value), (float(low), float(high)), min(1.0, 2 * (other_side + 1) / (len(means) + 1)))


def paired_difference(first: pl.DataFrame, second: pl.DataFrame, settings: EvaluateSettings) -> Estimate | None:
    """The first model less the second, on the users that both were measured on."""
    both = first.join(second, on="user_id", maintain_order="left")
    difference = pl.col("total") - pl.col("total_right") * pl.col("count") / pl.col("count_right")
    return estimate(both.with_columns(total=difference), settings) if len(both) else None


@lru_cache(maxsize=8)
def _times_drawn(users: int, first: int, last: int, seed: int) -> NDArray[np.float64]:
    """resamples x users. Every metric of a slice has the same users, so this is worth keeping."""
    draws = np.random.default_rng([seed, first]).integers(users, size=(last - first, users))
    return np.stack([np.bincount(row, minlength=users) for row in draws]).astype(np.float64)

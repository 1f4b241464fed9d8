"""Ranking metrics for each user, as (total, count) so that any set of users can be averaged."""

import polars as pl

from cup.evaluation.protocols import LIST_LENGTH

SAMPLED_LENGTH = 5
MAIN_METRIC = f"ndcg@{LIST_LENGTH}"

_rank = pl.col("rank")


def list_metrics(ranked: pl.DataFrame) -> pl.DataFrame:
    """For one list a user, where every user counts once."""
    ideal = _gain(pl.int_range(1, pl.len() + 1), LIST_LENGTH).sum()
    metrics = {
        MAIN_METRIC: _gain(_rank, LIST_LENGTH).sum() / ideal,
        "p@1": (_rank == 1).sum(),
        f"recall@{LIST_LENGTH}": (_rank <= LIST_LENGTH).mean(),
        "mrr": 1 / _rank.min(),
    }
    return _per_user(ranked, metrics, pl.lit(1))


def sampled_metrics(ranked: pl.DataFrame) -> pl.DataFrame:
    """For one list a like, where every like counts once."""
    metrics = {
        f"ndcg@{SAMPLED_LENGTH}": _gain(_rank, SAMPLED_LENGTH).sum(),
        "p@1": (_rank == 1).sum(),
        f"recall@{SAMPLED_LENGTH}": (_rank <= SAMPLED_LENGTH).sum(),
        "mrr": (1 / _rank).sum(),
    }
    return _per_user(ranked, metrics, pl.len())


def mean_ndcg(ranked: pl.DataFrame) -> float:
    return float(list_metrics(ranked).filter(metric=MAIN_METRIC)["total"].to_numpy().mean())


def _gain(rank: pl.Expr, length: int) -> pl.Expr:
    return (rank <= length) / (rank + 1).log(2)


def _per_user(ranked: pl.DataFrame, metrics: dict[str, pl.Expr], count: pl.Expr) -> pl.DataFrame:
    wide = ranked.group_by("user_id", maintain_order=True).agg(
        count=count.cast(pl.Int64), **{name: value.cast(pl.Float64) for name, value in metrics.items()}
    )
    return wide.unpivot(index=["user_id", "count"], variable_name="metric", value_name="total")

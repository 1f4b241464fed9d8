"""The few metrics that people look at first."""

import polars as pl


def with_interval(value: float, interval: list[float]) -> str:
    return f"{value:.3f} ({interval[0]:.3f} to {interval[1]:.3f})"


def headline(metrics: pl.DataFrame) -> pl.DataFrame:
    """A row for each model, and a column of text for each protocol's NDCG."""
    main = metrics.filter(pl.col("metric").str.starts_with("ndcg"), slice="all")
    cells = [with_interval(*row) for row in main.select("value", "interval").rows()]
    labelled = main.select("model", measure=pl.col("protocol") + " " + pl.col("metric"), cell=pl.Series(cells))
    return labelled.pivot("measure", index="model", values="cell")

"""The few metrics that people look at first."""

import polars as pl

PROTOCOLS = ["full", "new-items", "standard", "search"]


def with_interval(value: float, interval: list[float]) -> str:
    return f"{value:.3f} ({interval[0]:.3f} to {interval[1]:.3f})"


def headline(metrics: pl.DataFrame) -> pl.DataFrame:
    """A row for each model, and a column of text for each protocol's NDCG."""
    return _by_protocol(metrics.filter(slice="all"), "model")


def comparison_headline(comparison: pl.DataFrame) -> pl.DataFrame:
    """A row for each variant. `p` tests the full-catalogue difference from the first."""
    main = comparison.filter(pl.col("metric").str.starts_with("ndcg"), protocol="full")
    cost = main.select(
        "variant", pl.col("p_value").alias("p"), pl.col("seconds").round().cast(pl.Int64), pl.col("^.*_tokens$")
    )
    return _by_protocol(comparison, "variant").join(cost, on="variant", maintain_order="left")


def _by_protocol(metrics: pl.DataFrame, index: str) -> pl.DataFrame:
    main = metrics.filter(pl.col("metric").str.starts_with("ndcg"))
    main = main.sort(pl.col("protocol").cast(pl.Enum(PROTOCOLS)), maintain_order=True)
    cells = pl.Series([with_interval(*row) for row in main.select("value", "interval").rows()], dtype=pl.String)
    labelled = main.select(index, measure=pl.col("protocol") + " " + pl.col("metric"), cell=cells)
    return labelled.pivot("measure", index=index, values="cell")

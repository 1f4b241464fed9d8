"""The sections on how good the model is: against baselines, by slice, while learning, and across variants."""

from dataclasses import dataclass
from typing import Any

import polars as pl

from cup.evaluation.evaluate import MODEL
from cup.evaluation.headline import comparison_headline, with_interval
from cup.evaluation.metrics import MAIN_METRIC
from cup.report import charts
from cup.report.charts import Chart

PROTOCOLS = {
    "full": ("Whole catalogue", "Each reader's held-out likes, ranked among all that they have not reviewed."),
    "new-items": ("New items", "The same, among only the items that nobody liked in training."),
    "standard": ("Random rivals", "Each held-out like, against 100 items drawn at random."),
    "search": ("Search rivals", "Each held-out like, against the 100 items whose text is most like its own."),
}
SLICES = {
    "sporadic": "Sporadic readers",
    "regular": "Regular readers",
    "heavy": "Heavy readers",
    "seen": "Items liked in training",
    "unseen": "Items that were not",
}
COSTS = {"seconds": "seconds, from nothing", "profile_tokens": "profile tokens", "llm_tokens": "language model tokens"}


@dataclass(frozen=True)
class Table:
    columns: list[str]
    rows: list[tuple[Any, ...]]


def against_baselines(metrics: pl.DataFrame) -> dict[str, Any]:
    overall = metrics.filter(slice="all")
    measured = {name: table for name in PROTOCOLS if len(table := overall.filter(protocol=name))}
    panels = {}
    for name, table in measured.items():
        main = table.filter(pl.col("metric").str.starts_with("ndcg"))
        if len(main):
            panels[f"{PROTOCOLS[name][0]}, {main['metric'][0].upper()}"] = main
    ranking = overall.filter(protocol="full", metric=MAIN_METRIC).sort("value", descending=True)
    return {
        "ours": ranking.filter(model=MODEL).row(0, named=True),
        "rival": ranking.filter(pl.col("model") != MODEL).row(0, named=True),
        "chart": charts.intervals(panels, "NDCG of the model and the baselines under each protocol", columns=4),
        "protocols": [(*PROTOCOLS[name], _by_model(table, "metric", tested=True)) for name, table in measured.items()],
    }


def by_slice(metrics: pl.DataFrame) -> dict[str, Any]:
    main = metrics.filter(protocol="full", metric=MAIN_METRIC)
    panels = {
        f"{label} ({table['users'][0]:,})": table
        for name, label in SLICES.items()
        if len(table := main.filter(slice=name))
    }
    labelled = pl.concat(table.with_columns(slice=pl.lit(label)) for label, table in panels.items())
    chart = charts.intervals(panels, "NDCG@10 of the model and the baselines in each slice", columns=3, one_scale=True)
    return {"chart": chart, "table": _by_model(labelled, "slice")}


def learning(history: pl.DataFrame | None, refit: pl.DataFrame | None) -> Chart | None:
    wanted = {
        "Training loss": (history, "loss"),
        "Validation score": (history, "validation"),
        "Loss in the refit on all reviews": (refit, "loss"),
    }
    curves = {
        title: points
        for title, (table, column) in wanted.items()
        if table is not None and len(table) and len(points := _curve(table, column))
    }
    return charts.learning_curves(curves, f"By epoch: {'; '.join(curves)}") if curves else None


def _curve(history: pl.DataFrame, column: str) -> pl.DataFrame:
    """Each phase of training counts its own epochs, and here they follow each other."""
    return history.select("phase", number=pl.int_range(1, pl.len() + 1), value=column).drop_nulls()


def comparison(table: pl.DataFrame) -> dict[str, Any]:
    main, shown = table.filter(protocol="full", metric=MAIN_METRIC), comparison_headline(table)
    costs = {column: label for column, label in COSTS.items() if main[column].sum()}
    headings = {"p": "p", "variant": "Variant"} | {column: column.replace("_", " ") for column in COSTS}
    columns = [headings.get(column) or _measure(*column.split()) for column in shown.columns]
    return {
        "chart": charts.quality_against_cost(main, costs, "NDCG@10", "Each variant's NDCG@10 against its cost"),
        "table": Table(columns, [(f"{number}. {name}", *rest) for number, (name, *rest) in enumerate(shown.rows(), 1)]),
    }


def _measure(protocol: str, metric: str) -> str:
    return f"{PROTOCOLS[protocol][0]}, {metric.upper()}"


def _by_model(metrics: pl.DataFrame, across: str, tested: bool = False) -> Table:
    """With `tested`, the last column is the p-value of each baseline's difference in NDCG from the model."""
    cells = [
        with_interval(value, interval) if interval else f"{value:.3f}"
        for value, interval in metrics["value", "interval"].rows()
    ]
    wide = metrics.with_columns(cell=pl.Series(cells)).pivot(across, index="model", values="cell")
    if tested:
        tests = metrics.filter(pl.col("metric").str.starts_with("ndcg")).select("model", p="p_value")
        wide = wide.join(tests, on="model", how="left", maintain_order="left")
    return Table(["Model", *wide.columns[1:]], wide.rows())

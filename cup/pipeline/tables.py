"""The tables that users can export, and the step that writes each."""

import polars as pl

from cup.errors import CupError
from cup.lake.lake import Lake
from cup.pipeline.run import last_run
from cup.pipeline.status import fresh_artifact
from cup.pipeline.steps import REFIT

EVALUATED_TABLES = {"profiles": "profiles", "item_factors": "relatedness", "negatives": "negatives", "history": "train"}
TABLES = {
    "reviews": "ingest",
    "items": "ingest",
    "rejected": "ingest",
    "split": "split",
    "metrics": "evaluate",
    "user_metrics": "evaluate",
    **EVALUATED_TABLES,
}


def read_table(lake: Lake, name: str, refit: bool = False) -> pl.DataFrame:
    """As the last run made it: from the training part, or with `refit` from all reviews."""
    if name in ("comparison", "breakdown"):
        from cup.pipeline.comparison import latest_comparison

        if comparison := latest_comparison(lake):
            return lake.table(comparison, name)
        raise CupError(f"Nothing has been compared in {lake.location} yet. See `cup compare --help`.")
    if name not in TABLES:
        raise CupError(f"There is no table {name!r}. Use one of: {', '.join(TABLES)}, comparison, breakdown.")
    step = REFIT + TABLES[name] if refit and name in EVALUATED_TABLES else TABLES[name]
    return lake.table(fresh_artifact(lake, last_run(lake), step), name)

"""Evaluates a grid of settings. Variants share every artifact that they have in common, and none is published."""

import polars as pl
from prefect import flow
from prefect.artifacts import create_table_artifact

from cup.evaluation.headline import comparison_headline
from cup.flows.deployed import lasting_lake
from cup.flows.pipeline import run_steps
from cup.ingest.sources import Inputs
from cup.lake.lease import running
from cup.pipeline.comparison import store_comparison, variants
from cup.pipeline.request import choose_settings, make_request
from cup.pipeline.steps import EVALUATED_STEPS
from cup.settings import Settings
from cup.tasks.stage_task import announce


@flow(name="cup-compare", persist_result=False)
def compare(
    lake: str,
    grid: dict[str, list[str]],
    inputs: Inputs | None = None,
    settings: Settings | None = None,
    one_at_a_time: bool = False,
) -> pl.DataFrame:
    """Stores one table of quality, time and tokens.

    Args:
        lake: An absolute path, or an s3:// URL.
        grid: The values to try, by `section.key`.
        inputs: The files to read. Unset, the last run's.
        settings: What the grid varies. Unset, the defaults with new inputs, else the last run's.
        one_at_a_time: Change one setting in each variant, instead of trying every combination.
    """
    store = lasting_lake(lake)
    base, steps = choose_settings(store, inputs, settings), [step.name for step in EVALUATED_STEPS]
    # Every variant is checked before the first one starts.
    requests = {
        label: make_request(store, inputs, chosen, steps)
        for label, chosen in variants(base, grid, one_at_a_time).items()
    }
    with running(store.storage):
        results = {}
        for number, (label, request) in enumerate(requests.items(), 1):
            announce(f"Variant {number} of {len(requests)}: {label}")
            results[label] = run_steps(request, remember=False).artifacts
        table = store.table(store_comparison(store, results, base), "comparison")
    if len(table):
        create_table_artifact(comparison_headline(table).to_dicts(), "cup-comparison", "With 95% intervals")
    return table

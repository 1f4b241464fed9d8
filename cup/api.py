"""Runs the pipeline from Python. The command line calls the same functions."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from cup.errors import CupError
from cup.ingest.frames import Data, as_inputs
from cup.lake.lake import Lake
from cup.pipeline.comparison import Grid, variants
from cup.pipeline.request import choose_settings, make_request
from cup.pipeline.result import RunResult
from cup.pipeline.steps import select_steps
from cup.report.save import report_run
from cup.settings import Settings

QUIET_PREFECT = {
    # Tasks' logs still reach the server. An error reaches the caller once, as an exception.
    "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL",
    # The embedded server prints tracebacks as it shuts down, and is slow to start on a busy machine.
    "PREFECT_SERVER_LOGGING_LEVEL": "CRITICAL",
    "PREFECT_SERVER_EPHEMERAL_ENABLED": "true",
    "PREFECT_SERVER_EPHEMERAL_STARTUP_TIMEOUT_SECONDS": "180",
}


def run(
    reviews: Data = None,
    items: Data = None,
    *,
    authors: Data = None,
    genres: Data = None,
    lake: str | Path | None = None,
    settings: Settings | Mapping[str, Any] | None = None,
    preset: str | None = None,
    config: str | Path | None = None,
    only: str | None = None,
    start: str | None = None,
    force: bool = False,
    publish_anyway: bool = False,
) -> RunResult:
    """Run every stage that is out of date, publish, and write the report.

    `settings` maps `section.key` names to values. `only` runs one stage, and `start` a stage and all that
    follows it. Without `reviews` and `items`, the last run's inputs and settings are the starting point.
    """
    store, steps = Lake(lake), select_steps(only, start)
    with as_inputs(reviews=reviews, items=items, authors=authors, genres=genres) as (inputs, temporary):
        chosen = choose_settings(store, inputs, settings, preset, config)
        request = make_request(store, inputs, chosen, steps, force, temporary)
        with _using_prefect():
            from cup.flows.pipeline import pipeline

            result = pipeline(request, publish_anyway)
    return replace(result, report=report_run(result))


def compare(
    grid: Grid,
    reviews: Data = None,
    items: Data = None,
    *,
    authors: Data = None,
    genres: Data = None,
    lake: str | Path | None = None,
    settings: Settings | Mapping[str, Any] | None = None,
    preset: str | None = None,
    config: str | Path | None = None,
    one_at_a_time: bool = False,
) -> pl.DataFrame:
    """Evaluate every combination of the values in `grid`, by `section.key`. Nothing is published."""
    store = Lake(lake)
    with as_inputs(reviews=reviews, items=items, authors=authors, genres=genres) as (inputs, _):
        base = choose_settings(store, inputs, settings, preset, config)
        variants(base, grid, one_at_a_time)  # a mistake is found before Prefect starts
        words = {name: list(map(_as_typed, values)) for name, values in grid.items()}
        with _using_prefect():
            from cup.flows.compare import compare as flow

            return flow(store.location, words, inputs.absolute() if inputs else None, base, one_at_a_time)


def _as_typed(value: object) -> str:
    """As on the command line."""
    return json.dumps(value) if value is None or isinstance(value, list | tuple) else str(value)


def quieten_prefect() -> None:
    for name, value in QUIET_PREFECT.items():
        os.environ.setdefault(name, value)


@contextmanager
def _using_prefect() -> Iterator[None]:
    """Import flows inside it: Prefect reads its settings when it is imported."""
    quieten_prefect()
    try:
        yield
    except RuntimeError as error:
        if not str(error).startswith("Failed to reach API"):  # Prefect has no class for it
            raise
        raise CupError(
            "The Prefect server does not answer. Start it, or unset PREFECT_API_URL to use the embedded one."
        ) from error

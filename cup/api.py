"""Runs the pipeline from Python. The command line calls the same functions."""

import json
import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import polars as pl

from cup.errors import CupError
from cup.ingest.sources import Inputs, save_frame
from cup.lake.lake import Lake
from cup.pipeline.comparison import Grid, variants
from cup.pipeline.request import make_request
from cup.pipeline.result import RunResult
from cup.pipeline.run import last_run
from cup.pipeline.steps import select_steps
from cup.settings import Settings
from cup.settings.load import load_settings

Place = str | os.PathLike[str]
Data = Any
"""A path, a URL, a list of them, or a polars or pandas frame."""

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
    """Run every stage that is out of date, then publish.

    `settings` maps `section.key` names to values. `only` runs one stage, and `start` a stage and all that
    follows it. Without `reviews` and `items`, the last run's inputs and settings are the starting point.
    """
    store, steps = Lake(lake), select_steps(only, start)
    with as_inputs(reviews=reviews, items=items, authors=authors, genres=genres) as (inputs, temporary):
        chosen = choose_settings(store, inputs, settings, preset, config)
        request = make_request(store, inputs, chosen, steps, force, temporary)
        quieten_prefect()
        from cup.flows.pipeline import pipeline

        with _reaching_server():
            return pipeline(request, publish_anyway)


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
        quieten_prefect()
        from cup.flows.compare import compare as flow

        words = {name: list(map(_as_typed, values)) for name, values in grid.items()}
        with _reaching_server():
            return flow(store.location, words, inputs.absolute() if inputs else None, base, one_at_a_time)


def _as_typed(value: object) -> str:
    """As on the command line."""
    return json.dumps(value) if value is None or isinstance(value, list | tuple) else str(value)


def choose_settings(
    lake: Lake,
    inputs: Inputs | None,
    changes: Settings | Mapping[str, Any] | None,
    preset: str | None,
    config: str | Path | None,
) -> Settings:
    """New inputs start from the defaults, and no inputs from the last run."""
    base = last_run(lake).settings if inputs is None else None
    return changes if isinstance(changes, Settings) else load_settings(changes, preset, config, base)


def quieten_prefect() -> None:
    for name, value in QUIET_PREFECT.items():
        os.environ.setdefault(name, value)


@contextmanager
def _reaching_server() -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        if not str(error).startswith("Failed to reach API"):  # Prefect has no class for it
            raise
        raise CupError(
            "The Prefect server does not answer. Start it, or unset PREFECT_API_URL to use the embedded one."
        ) from error


@contextmanager
def as_inputs(**roles: Data) -> Iterator[tuple[Inputs | None, bool]]:
    """The inputs, or None if there are none, and whether any is a frame that was saved to a temporary file."""
    with tempfile.TemporaryDirectory(prefix="cup-frames-") as folder:
        places: dict[str, list[str]] = {}
        for role, data in roles.items():
            if data is None or isinstance(data, list | tuple):
                places[role] = [os.fspath(place) for place in data or []]
            elif isinstance(data, str | os.PathLike):
                places[role] = [os.fspath(data)]
            else:
                save_frame(data, path := Path(folder, f"{role}.parquet"))
                places[role] = [str(path)]
        yield Inputs(**places) if any(places.values()) else None, any(Path(folder).iterdir())

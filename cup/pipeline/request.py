"""What someone asks the pipeline to do, checked before anything is started or written."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from cup.errors import CupError
from cup.ingest.sources import Inputs
from cup.lake.lake import Lake
from cup.lake.manifest import Record
from cup.model.checkpoints import anchored
from cup.pipeline.recipes import resolve_models
from cup.pipeline.run import last_run, runs
from cup.pipeline.steps import STEP_NAMES
from cup.profiles.keys import pinned
from cup.settings import Settings
from cup.settings.load import load_settings


class Request(Record):
    lake: str
    inputs: Inputs | None
    """None stands for what the last run read."""
    settings: Settings
    revisions: dict[str, str]
    steps: list[str] = STEP_NAMES
    force: bool = False
    temporary_inputs: bool = False
    """The input files are frames that were saved for this run only."""


def choose_settings(
    lake: Lake,
    inputs: Inputs | None,
    changes: Settings | Mapping[str, Any] | None,
    preset: str | None = None,
    config: str | Path | None = None,
) -> Settings:
    """New inputs start from the defaults, and no inputs from the last run."""
    if isinstance(changes, Settings):
        return changes
    return load_settings(changes, preset, config, last_run(lake).settings if inputs is None else None)


def make_request(
    lake: Lake,
    inputs: Inputs | None,
    settings: Settings,
    steps: list[str] = STEP_NAMES,
    force: bool = False,
    temporary_inputs: bool = False,
) -> Request:
    if inputs is None:
        last = last_run(lake)
        inputs = last.inputs if "ingest" in steps else None
    elif not (inputs.reviews and inputs.items):
        raise CupError("Give both --reviews and --items, or neither to use the last run's.")
    settings = _pinned(settings)
    return Request(
        lake=lake.location,
        inputs=inputs.absolute() if inputs else None,
        settings=settings,
        revisions=resolve_models(settings) if steps != ["ingest"] else _known_revisions(lake, settings),
        steps=steps,
        force=force,
        temporary_inputs=temporary_inputs,
    )


def _known_revisions(lake: Lake, settings: Settings) -> dict[str, str]:
    """Ingest alone fetches no model, but it must not make the later stages look out of date."""
    last = runs(lake).latest()
    same_models = last and (last.settings.encode, last.settings.profiles) == (settings.encode, settings.profiles)
    return last.revisions if last and same_models else {}


def _pinned(settings: Settings) -> Settings:
    """The lake remembers them, so they must mean the same in another working folder and environment."""
    encode = settings.encode.model_copy(update={"model": anchored(settings.encode.model)})
    return settings.model_copy(update={"encode": encode, "profiles": pinned(settings.profiles)})

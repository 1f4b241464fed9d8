"""What every deployed flow checks of its parameters."""

from pathlib import Path

from cup.errors import CupError
from cup.ingest.sources import Inputs
from cup.lake.lake import Lake
from cup.pipeline.run import last_run
from cup.settings import Settings


def lasting(place: str) -> str:
    """A worker runs each flow in a temporary folder, where anything with a relative path would be lost."""
    if "://" not in place and not Path(place).expanduser().is_absolute():
        raise CupError(f"A deployed flow needs an absolute path or a URL, not {place!r}.")
    return place


def lasting_lake(lake: str) -> Lake:
    return Lake(lasting(lake))


def settings_for(lake: Lake, inputs: Inputs | None, settings: Settings | None) -> Settings:
    """As on the command line: new inputs start from the defaults, and no inputs from the last run."""
    return settings or (Settings() if inputs else last_run(lake).settings)

"""What every deployed flow checks of its parameters."""

from pathlib import Path

from cup.errors import CupError
from cup.lake.lake import Lake


def lasting(place: str) -> str:
    """A worker runs each flow in a temporary folder, where anything with a relative path would be lost."""
    if "://" not in place and not Path(place).expanduser().is_absolute():
        raise CupError(f"A deployed flow needs an absolute path or a URL, not {place!r}.")
    return place


def lasting_lake(lake: str) -> Lake:
    return Lake(lasting(lake))

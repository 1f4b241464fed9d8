"""Recommendations from concise, readable profiles of users' reviews."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cup.api import compare, run
    from cup.errors import CupError
    from cup.serving.recommender import Recommender
    from cup.settings import Settings

__all__ = ["CupError", "Recommender", "Settings", "compare", "run"]

# Imported on first use, so that `cup --help` and the model alone need none of their dependencies.
_HOMES = {
    "CupError": "errors",
    "Recommender": "serving.recommender",
    "Settings": "settings",
    "compare": "api",
    "run": "api",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'cup' has no attribute {name!r}")
    return getattr(import_module(f"cup.{_HOMES[name]}"), name)

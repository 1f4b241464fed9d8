"""The models that `train.model` chooses between."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from cup.model.encoder import Encoder
from cup.settings import Settings
from cup.training import default_fit, paper_model
from cup.training.default_model import DefaultModel
from cup.training.lessons import Fitted, Lessons, Model

Saved = Callable[[str], Path]
"""The path of each file of a trained model."""


class Kind(NamedTuple):
    fit: Callable[[Lessons, Settings, Saved | None, Path | None], Fitted]
    """From the lessons, a model to start from, and a folder for savepoints."""
    load: Callable[[Encoder, Settings, Saved], Model]


MODELS = {"cup": Kind(default_fit.fit, DefaultModel.load), "paper": Kind(paper_model.fit, paper_model.PaperModel)}

"""The training loop: Adam, mixed precision on a GPU, and early stopping."""

from collections.abc import Callable, Iterator
from copy import deepcopy
from dataclasses import astuple, dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from cup.errors import CupError
from cup.model.device import mixed_precision
from cup.model.savepoints import restore, save
from cup.progress import track


@dataclass(frozen=True)
class Schedule:
    epochs: int
    patience: int
    seed: int


@dataclass(frozen=True)
class Epoch:
    number: int
    loss: float
    validation: float | None


def train(
    model: nn.Module,
    optimizer: torch.optim.Optimizer,
    losses: Callable[[np.random.Generator], Iterator[Tensor]],
    validate: Callable[[], float] | None,
    schedule: Schedule,
    savepoint: Path | None = None,
) -> list[Epoch]:
    """Leaves the model with its best epoch's weights or, with nothing to validate on, its last one's.

    With a `savepoint` file, a run that was cut off goes on after its last whole epoch.
    """
    records, best_weights = restore(savepoint, model, optimizer) if savepoint else ([], {})
    history = [Epoch(*record) for record in records]
    while len(history) < schedule.epochs and not (
        history and len(history) - best_epoch(history).number >= schedule.patience
    ):
        # Seeded by its number, an epoch depends on the earlier ones only through the weights and the optimizer.
        number = len(history) + 1
        random = np.random.default_rng([schedule.seed, number])
        torch.manual_seed(int(random.integers(2**62)))
        loss = run_epoch(model, optimizer, losses(random), f"epoch {number}")
        history.append(Epoch(number, loss, validate() if validate else None))
        if validate and best_epoch(history).number == number:
            best_weights = deepcopy(model.state_dict())
        if savepoint:
            save(savepoint, model, optimizer, [astuple(epoch) for epoch in history], best_weights)
    if best_weights:
        model.load_state_dict(best_weights)
    model.eval()
    return history


def best_epoch(history: list[Epoch]) -> Epoch:
    return history[-1] if history[-1].validation is None else max(history, key=lambda e: e.validation or 0)


def run_epoch(model: nn.Module, optimizer: torch.optim.Optimizer, losses: Iterator[Tensor], label: str) -> float:
    """One step for each loss, and their mean."""
    device = next(model.parameters()).device

    def forward() -> Tensor | None:
        with mixed_precision(device):
            return next(losses, None)

    model.train()
    seen = []
    for loss in track(iter(forward, None), label):
        optimizer.zero_grad()
        loss.backward()  # type: ignore[no-untyped-call]
        optimizer.step()
        seen.append(loss.detach())
    model.eval()
    mean = float(torch.stack(seen).mean()) if seen else 0.0
    if not np.isfinite(mean):
        raise CupError("Training diverged. Lower train.learning_rate.")
    return mean

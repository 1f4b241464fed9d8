"""The state of a training loop after an epoch, in one file that is whole or is not used."""

import json
import zlib
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any
from uuid import uuid4

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor, nn

Weights = dict[str, Tensor]


def save(path: Path, model: nn.Module, optimizer: torch.optim.Optimizer, history: Sequence[Any], best: Weights) -> None:
    groups = {"model": model.state_dict(), "best": best, **optimizer.state_dict()["state"]}
    tensors = {f"{group}/{name}": tensor for group, members in groups.items() for name, tensor in members.items()}
    partial = path.with_name(f".{uuid4().hex}.partial")
    path.parent.mkdir(parents=True, exist_ok=True)
    # Another run of the same step may finish and remove the folder. A full disk shows when the result is written.
    with suppress(FileNotFoundError, SafetensorError):
        save_file(tensors, partial, {"history": json.dumps(history), "checksum": _checksum(tensors)})
        partial.replace(path)
    partial.unlink(missing_ok=True)


def restore(path: Path, model: nn.Module, optimizer: torch.optim.Optimizer) -> tuple[list[Any], Weights]:
    """Loads the model and the optimizer, and gives the history and the best weights. A damaged file counts as none."""
    try:
        with safe_open(path, "pt") as file:
            tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
            history, checksum = json.loads(file.metadata()["history"]), file.metadata()["checksum"]
    except (OSError, SafetensorError, ValueError, KeyError):
        return [], {}
    if checksum != _checksum(tensors):
        return [], {}
    groups: dict[str, Weights] = {"best": {}}
    for name, tensor in tensors.items():
        group, _, member = name.partition("/")
        groups.setdefault(group, {})[member] = tensor
    model.load_state_dict(groups.pop("model"))
    best = groups.pop("best")
    optimizer.load_state_dict(optimizer.state_dict() | {"state": {int(number): s for number, s in groups.items()}})
    return history, best


def _checksum(tensors: Weights) -> str:
    checksum = 0
    for name in sorted(tensors):
        checksum = zlib.crc32(tensors[name].cpu().contiguous().numpy().data, zlib.crc32(name.encode(), checksum))
    return str(checksum)

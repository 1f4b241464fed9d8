"""What one top layer has made of some texts, so that a model which inherits the layer reads only new ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file

from cup.model.pools import Rows

READINGS = "readings.safetensors"

Keys = NDArray[np.uint64]


@dataclass(frozen=True)
class Readings:
    keys: Keys
    """Distinct and sorted."""
    vectors: NDArray[np.float32]

    @classmethod
    def of(cls, width: int, parts: Sequence[tuple[Keys, NDArray[np.float32]]] = ()) -> Self:
        keys, vectors = zip((np.empty(0, np.uint64), np.empty((0, width), np.float32)), *parts, strict=True)
        distinct, first = np.unique(np.concatenate(keys), return_index=True)
        return cls(distinct, np.concatenate(vectors)[first])

    @classmethod
    def load(cls, path: Path) -> Self:
        return cls(**load_file(path))

    def save(self, path: Path) -> None:
        save_file(vars(self), path)

    def find(self, keys: Keys) -> tuple[Rows, NDArray[np.float32]]:
        """Which of the keys are known, and their vectors."""
        known = np.flatnonzero(np.isin(keys, self.keys))
        return known, self.vectors[self.keys.searchsorted(keys[known])]

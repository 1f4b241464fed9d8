"""Users or items as vectors. A score is the dot product of the dense parts plus that of the sparse parts."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file
from scipy import sparse

Floats = NDArray[np.float32]
Rows = NDArray[np.integer[Any]]
Matrix: TypeAlias = sparse.csr_array

# Below this share of the scores, adding the sparse part's one by one is quicker than making it dense.
FEW_MATCHES = 0.05


@dataclass(frozen=True)
class Vectors:
    dense: Floats
    sparse: Matrix

    @classmethod
    def of(cls, part: Floats | Matrix) -> Self:
        """Vectors that are all dense or all sparse."""
        if isinstance(part, np.ndarray):
            return cls(part.astype(np.float32, copy=False), Matrix((len(part), 0), dtype=np.float32))
        return cls(np.empty((part.shape[0], 0), np.float32), Matrix(part, dtype=np.float32))

    @classmethod
    def load(cls, path: Path) -> Self:
        arrays = load_file(path)
        parts = arrays["values"], arrays["columns"], arrays["starts"]
        return cls(arrays["dense"], Matrix(parts, shape=tuple(arrays["shape"])))

    def save(self, path: Path) -> None:
        matrix = self.sparse
        arrays = {"values": matrix.data, "columns": matrix.indices, "starts": matrix.indptr}
        save_file({"dense": np.ascontiguousarray(self.dense), "shape": np.array(matrix.shape), **arrays}, path)

    def __len__(self) -> int:
        return len(self.dense)

    def __getitem__(self, rows: Rows | slice) -> "Vectors":
        return Vectors(self.dense[rows], self.sparse[rows])

    @classmethod
    def stacked(cls, parts: Sequence["Vectors"]) -> Self:
        return cls(np.vstack([part.dense for part in parts]), sparse.vstack([part.sparse for part in parts], "csr"))

    def scores(self, items: "Vectors") -> Floats:
        """These users x the items. Callers keep it small with `blocks`."""
        if not self.dense.shape[1]:
            scores: Floats = (self.sparse @ items._by_feature).toarray()
            return scores
        scores = self.dense @ items.dense.T
        if not self.sparse.nnz:
            return scores
        matches = self.sparse @ items._by_feature
        if matches.nnz > scores.size * FEW_MATCHES:
            scores += matches.toarray()
        else:
            row_starts = np.arange(len(self)).repeat(np.diff(matches.indptr)) * len(items)
            scores.ravel()[row_starts + matches.indices] += matches.data
        return scores

    @cached_property
    def _by_feature(self) -> Matrix:
        return self.sparse.T.tocsr()

"""Gives the top layer's vector for any of a fixed list of texts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from cup.model.pools import Rows
from cup.model.readings import Keys, Readings
from cup.model.states import States
from cup.model.top_layer import Pooling, TopLayer

TEXTS_PER_PASS = 1024


def passes(count: int) -> list[Rows]:
    """Runs of row numbers, to bound the memory of a pass over all texts."""
    return [np.arange(start, min(start + TEXTS_PER_PASS, count)) for start in range(0, count, TEXTS_PER_PASS)]


def spans(starts: Rows, rows: Rows) -> tuple[Rows, Rows]:
    """For a ragged array: the positions of the rows' entries, and which of `rows` each belongs to."""
    sizes = starts[rows + 1] - starts[rows]
    owners = np.repeat(np.arange(len(rows)), sizes)
    return np.arange(sizes.sum()) + (starts[rows] - (sizes.cumsum() - sizes))[owners], owners


@dataclass(frozen=True)
class Texts:
    """The token states of users or items. Owner `n` has the chunks from `starts[n]` to `starts[n + 1]`."""

    states: Sequence[States]
    starts: Rows
    keys: Keys | None = None
    """A hash of each chunk's text, where its reading is worth keeping."""

    @classmethod
    def one_each(cls, states: Sequence[States], keys: Keys | None = None) -> "Texts":
        return cls(states, np.arange(len(states) + 1), keys)

    def __len__(self) -> int:
        return len(self.starts) - 1


class Reader:
    """A frozen top layer reads each text once; one that trains reads it at every step."""

    def __init__(self, top: TopLayer, texts: Texts, pooling: Pooling, known: Readings | None = None) -> None:
        self._top, self._texts, self._pooling = top, texts, pooling
        self._fixed: Tensor | None = None
        if not top.query.weight.requires_grad:
            self._fixed = self._read_all(known)

    def __len__(self) -> int:
        return len(self._texts)

    def __call__(self, rows: Rows, head: torch.nn.Module, combine: Literal["max", "mean"]) -> Tensor:
        """One vector for each owner: its chunks go through the head, and are then combined."""
        chunks, owners = spans(self._texts.starts, rows)
        vectors: Tensor = head(self._read(chunks))
        if len(chunks) == len(rows):
            return vectors
        index = torch.from_numpy(owners).to(vectors.device).unsqueeze(1).expand_as(vectors)
        combined = vectors.new_zeros(len(rows), vectors.shape[1])
        return combined.scatter_reduce(0, index, vectors, {"max": "amax"}.get(combine, combine), include_self=False)

    def readings(self) -> list[tuple[Keys, NDArray[np.float32]]]:
        keys = self._texts.keys
        return [] if keys is None or self._fixed is None else [(keys, self._fixed.cpu().numpy())]

    def _read_all(self, known: Readings | None) -> Tensor:
        unread = np.arange(len(self._texts.states))
        vectors: Tensor = self._top.query.weight.new_empty(len(unread), self._top.width)
        if known and self._texts.keys is not None:
            chunks, found = known.find(self._texts.keys)
            vectors[chunks], unread = torch.from_numpy(found).to(vectors.device), np.delete(unread, chunks)
        for part in passes(len(unread)):
            vectors[unread[part]] = self._read(unread[part])
        return vectors

    def _read(self, chunks: Rows) -> Tensor:
        if self._fixed is not None:
            return self._fixed.index_select(0, torch.as_tensor(chunks, device=self._fixed.device))
        pooled: Tensor = self._top([self._texts.states[chunk] for chunk in chunks], self._pooling)
        return pooled


def embed(tower: Callable[[Rows], Tensor], rows: Rows) -> NDArray[np.float32]:
    with torch.no_grad():
        return torch.cat([tower(rows[part]) for part in passes(len(rows))]).cpu().numpy()

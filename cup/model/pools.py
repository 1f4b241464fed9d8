"""Users' negative samples, without importing torch."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Rows = NDArray[np.integer[Any]]


@dataclass(frozen=True)
class Pools:
    """User `n`'s negative samples are those from `starts[n]` to `starts[n + 1]`."""

    starts: Rows
    items: Rows
    positive_weights: NDArray[np.float32]

    def draw(self, users: Rows, random: np.random.Generator) -> tuple[Rows, Rows, NDArray[np.float32]]:
        """(user, item, positive weight) of one sample for each entry of `users` that has a pool."""
        users = users[self.starts[users + 1] > self.starts[users]]
        places = random.integers(self.starts[users], self.starts[users + 1])
        return users, self.items[places], self.positive_weights[places]

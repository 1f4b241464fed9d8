"""Token states through the lake's cache, so that no text passes the frozen layers twice."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from cup.lake.lake import Lake
from cup.lake.text_cache import TextCache
from cup.model.checkpoints import Checkpoint
from cup.progress import track
from cup.ranking.vectors import Floats
from cup.settings import Settings

if TYPE_CHECKING:
    from cup.model.encoder import Encoder
    from cup.model.states import States


class CachedEncoder:
    def __init__(self, lake: Lake, checkpoint: Checkpoint, settings: Settings) -> None:
        self._checkpoint = checkpoint
        self._max_tokens = {"users": settings.profiles.budget, "items": settings.encode.item_tokens}
        # A profile is never cut, so its states do not depend on the budget.
        self.caches = {
            "users": TextCache(lake, "states", {"revision": checkpoint.revision}),
            "items": TextCache(lake, "states", {"revision": checkpoint.revision, "cut": self._max_tokens["items"]}),
        }

    @cached_property
    def encoder(self) -> "Encoder":
        from cup.model.encoder import Encoder

        return Encoder(self._checkpoint.folder)

    def store(self, side: str, texts: Sequence[str]) -> list[np.ndarray]:
        def compute(missing: list[str]) -> Iterator[tuple[str, bytes]]:
            found = self.encoder.token_states(missing, self._max_tokens[side])
            for row, states in track(found, f"encoding {side}", len(missing)):
                yield missing[row], states.tobytes()

        return self.caches[side].fetch(texts, compute)

    def states(self, side: str, texts: Sequence[str]) -> list["States"]:
        return [raw.view(np.float16).reshape(-1, self.encoder.width) for raw in self.store(side, texts)]

    def embed_items(self, texts: Sequence[str]) -> Floats:
        """The pretrained encoder's own mean-pooled vectors."""
        from cup.model.reader import passes

        top, states = self.encoder.top_layer().requires_grad_(False), self.states("items", texts)
        return np.vstack([top([states[row] for row in rows], "mean").cpu().numpy() for rows in passes(len(states))])

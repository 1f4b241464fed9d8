"""Token states through the lake's cache, so that no text passes the frozen layers twice."""

import json
import shutil
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING

import numpy as np

from cup.errors import CupError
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
        self._lake, self._checkpoint, self._budget_gb = lake, checkpoint, settings.compute.disk_budget_gb
        self._max_tokens = {"users": settings.profiles.budget, "items": settings.encode.item_tokens}
        # A profile is never cut, so its states do not depend on the budget.
        self.caches = {
            "users": TextCache(lake, "states", {"revision": checkpoint.revision}),
            "items": TextCache(lake, "states", {"revision": checkpoint.revision, "cut": self._max_tokens["items"]}),
        }

    @property
    def encoder(self) -> "Encoder":
        return _load(self._checkpoint)

    def check_room(self, tokens: int, new_tokens: int) -> None:
        """Refuses before hours of encoding, rather than after."""
        config = json.loads((self._checkpoint.folder / "config.json").read_bytes())
        gb_per_token = (config.get("hidden_size") or config["dim"]) * np.dtype(np.float16).itemsize / 1e9
        needed, new = tokens * gb_per_token, new_tokens * gb_per_token
        free = shutil.disk_usage(self._lake.storage.root).free / 1e9
        if needed > self._budget_gb:
            raise CupError(
                f"Token states would take {needed:,.3g} GB, and compute.disk_budget_gb is {self._budget_gb:g}. "
                "Raise it, or lower profiles.budget."
            )
        if new > free:
            raise CupError(
                f"New token states would take {new:,.3g} GB, and the disk of {self._lake.storage.root} "
                f"has {free:,.3g} GB free. `cup gc --apply` may make room."
            )

    def encode(self, side: str, texts: Sequence[str]) -> Iterator[tuple[str, bytes]]:
        for row, states in track(self.encoder.token_states(texts, self._max_tokens[side]), side, len(texts)):
            yield texts[row], states.tobytes()

    def store(self, side: str, texts: Sequence[str]) -> list[np.ndarray]:
        return self.caches[side].fetch(texts, lambda missing: self.encode(side, missing))

    def states(self, side: str, texts: Sequence[str]) -> list["States"]:
        """Views of files on the disk, which take memory only while they are read."""
        width = self.encoder.width
        return [raw.view(np.float16).reshape(-1, width) for raw in self.store(side, texts)]

    def embed_items(self, texts: Sequence[str]) -> Floats:
        """The pretrained encoder's own mean-pooled vectors."""
        from cup.model.reader import passes

        top, states = self.encoder.top_layer().requires_grad_(False), self.states("items", texts)
        return np.vstack([top([states[row] for row in rows], "mean").cpu().numpy() for rows in passes(len(states))])


@lru_cache(maxsize=1)
def _load(checkpoint: Checkpoint) -> "Encoder":
    from cup.model.encoder import Encoder

    return Encoder(checkpoint.folder)

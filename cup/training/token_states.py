"""Token states through the lake's cache, so that no text passes the frozen layers twice."""

import json
import shutil
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl
import xxhash

from cup.errors import CupError
from cup.hashing import hash_text
from cup.lake.lake import Lake
from cup.lake.text_cache import TextCache
from cup.model.checkpoints import Checkpoint
from cup.progress import track
from cup.ranking.vectors import Floats, Rows
from cup.settings import Settings

if TYPE_CHECKING:
    from cup.model.encoder import Encoder
    from cup.model.reader import Texts
    from cup.model.states import States


class StoredStates(Sequence["States"]):
    """Reads a text's states from its shard when they are asked for, so memory holds one batch's alone."""

    def __init__(self, files: list[Path], places: Rows, width: int) -> None:
        self._files, self._places, self._width = files, places, width

    def __len__(self) -> int:
        return len(self._places)

    def __getitem__(self, row: Any) -> Any:
        file, start, end = self._places[row]
        states = np.empty((end - start) // 2, np.float16)
        with self._files[file].open("rb") as shard:  # several times quicker than np.fromfile
            shard.seek(start)
            if shard.readinto(states.data) < states.nbytes:
                raise CupError("A file of token states was cut short during the run. `cup run` rebuilds it.")
        return states.reshape(-1, self._width)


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

    def texts(self, side: str, texts: Sequence[str]) -> "Texts":
        from cup.model.reader import Texts

        cache, hashes = self.caches[side], pl.Series("hash", list(map(hash_text, texts)), pl.String)
        located = cache.locate(hashes)
        if sum(map(len, located.values())) < hashes.n_unique():
            cache.store(self.encode(side, cache.missing(texts)))
            located = cache.locate(hashes)
        files = [self._lake.path(cache.used[key], "values.bin") for key in located]
        places = pl.concat(found.with_columns(file=number) for number, found in enumerate(located.values()))
        places = hashes.to_frame().join(places, on="hash", maintain_order="left").select("file", "start", "end")
        keys = np.fromiter((xxhash.xxh3_64_intdigest(f"{side} {text}".encode()) for text in texts), np.uint64)
        return Texts.one_each(StoredStates(files, places.to_numpy(), self.encoder.width), keys)

    def embed_items(self, texts: Sequence[str]) -> Floats:
        """The pretrained encoder's own mean-pooled vectors."""
        from cup.model.reader import passes

        top, states = self.encoder.top_layer().requires_grad_(False), self.texts("items", texts).states
        return np.vstack([top([states[row] for row in rows], "mean").cpu().numpy() for rows in passes(len(states))])


@lru_cache(maxsize=1)
def _load(checkpoint: Checkpoint) -> "Encoder":
    from cup.model.encoder import Encoder

    return Encoder(checkpoint.folder)

"""Results of work on single texts, kept across runs in packed shards that map into memory."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from cup.hashing import hash_json, hash_text
from cup.lake.lake import Attempt, Lake
from cup.lake.manifest import Artifact, Recipe

Value = NDArray[np.uint8]
Compute = Callable[[list[str]], Iterable[tuple[str, bytes]]]

SHARD_BYTES = 128 * 2**20


class TextCache:
    """One kind of result, made by one processor. Each shard is an ordinary artifact; the texts are not stored."""

    def __init__(self, lake: Lake, kind: str, processor: dict[str, Any]) -> None:
        self._lake, self._kind, self._processor = lake, kind, processor
        self._stage = f"cache/{kind}-{hash_json(processor)}"
        self.used: dict[str, Artifact] = {}
        """The shards that this object has read from, by key."""
        self.computed = 0

    def fetch(self, texts: Sequence[str], compute: Compute) -> list[Value]:
        """Each text's value. Those not in the cache are computed, once each, and added to it."""
        found = self.lookup(texts)
        if missing := sorted(set(texts) - found.keys()):
            self.store(compute(missing))
            self.computed += len(missing)
            found |= self.lookup(missing)
        return [found[text] for text in texts]

    def lookup(self, texts: Iterable[str]) -> dict[str, Value]:
        wanted = {hash_text(text): text for text in texts}
        hashes, found = pl.Series(list(wanted), dtype=pl.String).implode(), {}
        for shard in self._lake.manifests(self._stage):
            if not wanted or self._lake.damage(shard):
                continue
            places = self._lake.table(shard, "index").filter(pl.col("hash").is_in(hashes))
            values = self._values(shard)
            for digest, start, end in places.iter_rows():
                if digest in wanted:
                    found[wanted.pop(digest)] = values[start:end]
                    self.used[shard.key] = shard
        return found

    def store(self, results: Iterable[tuple[str, bytes]]) -> list[Artifact]:
        """Commits a shard whenever one is full, so a crash loses one at most."""
        shards, pending, size = [], {}, 0
        for text, value in results:
            pending[hash_text(text)] = value
            size += len(value)
            if size >= SHARD_BYTES:
                shards.append(self._commit(pending))
                pending, size = {}, 0
        return [*shards, self._commit(pending)] if pending else shards

    def _values(self, shard: Artifact) -> Value:
        path = self._lake.path(shard, "values.bin")
        return np.asarray(np.memmap(path, np.uint8, "r")) if path.stat().st_size else np.empty(0, np.uint8)

    def _commit(self, values: dict[str, bytes]) -> Artifact:
        def write(attempt: Attempt) -> None:
            with (attempt.folder / "values.bin").open("wb") as file:
                file.writelines(values.values())
            bounds = np.cumsum([0, *map(len, values.values())])
            attempt.write("index", pl.DataFrame({"hash": list(values), "start": bounds[:-1], "end": bounds[1:]}))

        texts = {"texts": hash_json(list(values))}
        recipe = Recipe(stage=self._stage, version=1, settings=self._processor, inputs=texts)
        return self._lake.produce(recipe, self._kind, write).artifact

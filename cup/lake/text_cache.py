"""Results of work on single texts, kept across runs in packed shards that map into memory."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, Self

import numpy as np
import polars as pl
import pyarrow
from numpy.typing import NDArray

from cup.hashing import hash_json, hash_text
from cup.lake.lake import Attempt, Lake
from cup.lake.manifest import Artifact, Recipe

Value = NDArray[np.uint8]
Compute = Callable[[list[str]], Iterable[tuple[str, bytes]]]

SHARD_BYTES = 128 * 2**20
CACHE = "cache/"
CITED = "cached_texts"


class TextCache:
    """One kind of result, made by one processor. Each shard is an ordinary artifact; the texts are not stored."""

    def __init__(self, lake: Lake, kind: str, processor: dict[str, Any]) -> None:
        self._lake, self._kind, self._processor = lake, kind, processor
        self.stage = f"{CACHE}{kind}-{hash_json(processor)}"
        self.used: dict[str, Artifact] = {}
        """The shards that this object has read from, by key."""
        self.asked: set[str] = set()
        """The hashes of the texts that it was asked for."""
        self.computed = 0

    @classmethod
    def holding(cls, lake: Lake, shard: Artifact) -> Self:
        return cls(lake, shard.label, shard.recipe.settings)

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
        return {wanted[digest]: value for digest, value in self.values(self.locate(wanted))}

    def missing(self, texts: Iterable[str]) -> list[str]:
        """Reads the shards' indexes alone."""
        wanted = {hash_text(text): text for text in texts}
        for places in self.locate(wanted).values():
            for digest in places["hash"]:
                del wanted[digest]
        return sorted(wanted.values())

    def store(self, results: Iterable[tuple[str, bytes]]) -> list[Artifact]:
        return self.pack((hash_text(text), value) for text, value in results)

    def locate(self, hashes: Iterable[str]) -> dict[str, pl.DataFrame]:
        """By shard's key, the (hash, start, end) of the texts that are found there first."""
        wanted = pl.DataFrame({"hash": list(hashes)}, {"hash": pl.String})
        self.asked.update(wanted["hash"])
        listed = self._lake.manifests(self.stage) if len(wanted) else []
        shards = {shard.key: shard for shard in listed if not self._lake.damage(shard)}
        indexes = [self._lake.table(shard, "index").with_columns(shard=pl.lit(key)) for key, shard in shards.items()]
        if not indexes:
            return {}
        found = pl.concat(indexes).join(wanted, on="hash", how="semi", maintain_order="left")
        by_shard = found.unique("hash", keep="first").partition_by("shard", as_dict=True, include_key=False)
        self.used |= {str(key): shards[str(key)] for (key,) in by_shard}
        return {str(key): places for (key,), places in by_shard.items()}

    def values(self, located: dict[str, pl.DataFrame]) -> Iterator[tuple[str, Value]]:
        for key, places in located.items():
            # Unlike NumPy's, this map outlives its file descriptor, so thousands of shards can be open at once.
            with pyarrow.memory_map(str(self._lake.path(self.used[key], "values.bin"))) as file:
                values = np.frombuffer(file.read_buffer(), np.uint8)
            yield from ((digest, values[start:end]) for digest, start, end in places.iter_rows())

    def pack(self, hashed: Iterable[tuple[str, bytes]]) -> list[Artifact]:
        """Commits a shard whenever one is full, so a crash loses one at most."""
        shards, pending, size = [], {}, 0
        for digest, value in hashed:
            pending[digest] = value
            size += len(value)
            if size >= SHARD_BYTES:
                shards.append(self._commit(pending))
                pending, size = {}, 0
        return [*shards, self._commit(pending)] if pending else shards

    def _commit(self, values: dict[str, bytes]) -> Artifact:
        def write(attempt: Attempt) -> None:
            with (attempt.folder / "values.bin").open("wb") as file:
                file.writelines(values.values())
            bounds = np.cumsum([0, *map(len, values.values())])
            attempt.write("index", pl.DataFrame({"hash": list(values), "start": bounds[:-1], "end": bounds[1:]}))

        texts = {"texts": hash_json(list(values))}
        recipe = Recipe(stage=self.stage, version=1, settings=self._processor, inputs=texts)
        return self._lake.produce(recipe, self._kind, write).artifact


def cite(caches: Iterable[TextCache], attempt: Attempt) -> None:
    """Records the texts that an artifact rests on. `cup gc` drops those that no kept artifact cites."""
    cited = set()
    for cache in caches:
        attempt.needs += [cache.used[key] for key in cache.locate(cache.asked)]
        cited |= {(cache.stage, digest) for digest in cache.asked}
    attempt.write(CITED, pl.DataFrame(sorted(cited), {"cache": pl.String, "hash": pl.String}, orient="row"))

"""Removes what neither a kept model nor the last run needs."""

import shutil
from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

import polars as pl

from cup.errors import CupError, PassingFault
from cup.lake import lease
from cup.lake.lake import Lake, label_of
from cup.lake.manifest import Artifact, Ref
from cup.lake.published import current_version, versions
from cup.lake.text_cache import CACHE, CITED, SHARD_BYTES, TextCache
from cup.pipeline.comparison import latest_comparison
from cup.pipeline.run import runs
from cup.pipeline.status import statuses

KEPT_VERSIONS = 3
UNFINISHED_WORK = timedelta(days=7)
"""How long the cached texts of a stage that stopped half-way, such as paid replies, wait for its next attempt."""


class LakeInUse(PassingFault):
    pass


@dataclass
class Cleanup:
    kept: dict[Ref, Artifact]
    """All but the cache's shards."""
    whole_shards: list[Artifact] = field(default_factory=list)
    waiting_shards: list[Artifact] = field(default_factory=list)
    thinned: list[tuple[TextCache, dict[str, pl.DataFrame]]] = field(default_factory=list)
    """For each cache, the cited texts of the shards that also hold others."""
    freed: Counter[str] = field(default_factory=Counter)
    """Bytes, by kind of artifact."""

    def lines(self, applied: bool) -> list[str]:
        sizes = [f"{size / 1e6:12,.1f} MB  {kind}" for kind, size in self.freed.most_common() if size > 0]
        if not sizes:
            return ["There is nothing to remove."]
        total = f"{self.freed.total() / 1e6:,.1f} MB"
        return [*sizes, f"Removed {total}." if applied else f"Nothing was removed. `cup gc --apply` removes {total}."]


def collect_garbage(lake: Lake, keep: int = KEPT_VERSIONS, apply: bool = False) -> Cleanup:
    if keep < 1:
        raise CupError("At least one version must be kept.")
    if not (runs(lake).latest() or latest_comparison(lake)):
        raise CupError(f"Nothing has run in {lake.location} yet, so there is nothing to clean up.")
    with lease.lease(lake.storage, "gc"):
        if lease.holders(lake.storage, "gc") > 1:
            raise LakeInUse("Another clean-up is under way, so this one removed nothing.")
        if lease.holders(lake.storage, "run"):
            raise LakeInUse("A run is using the lake, so nothing was removed. Try again when it has ended.")
        cleanup = _plan(lake, keep)
        if apply:
            _apply(lake, cleanup)
    return cleanup


def _roots(lake: Lake, keep: int) -> Iterator[Artifact | None]:
    current = current_version(lake)
    others = [version for version in versions(lake) if current and version.number != current.number]
    for version in filter(None, [current, *others[: keep - 1]]):
        yield from map(lake.manifest, [version.publication.model, *version.publication.evaluated.values()])
    yield latest_comparison(lake)
    run = runs(lake).latest()
    done = {status.step.name: status.artifact for status in (statuses(lake, run) if run else []) if status.artifact}
    yield from done.values()
    # Other methods' profiles of today's reviews cite replies that were paid for.
    today = {file.hash for artifact in done.values() for file in artifact.files.values()}
    yield from (made for made in lake.manifests("profiles") if made.recipe.inputs["reviews"] in today)
    # Until the last run has been finished, what it will need is not known, so the latest text work stays.
    if "publish" not in done:
        for stage in ("profiles", "encode"):
            yield from {made.label: made for made in lake.manifests(stage)}.values()


def _plan(lake: Lake, keep: int) -> Cleanup:
    cleanup = Cleanup({artifact.ref: artifact for artifact in _roots(lake, keep) if artifact})
    cited: dict[str, set[str]] = {}
    for artifact in cleanup.kept.values():
        if f"{CITED}.parquet" in artifact.files:
            for cache, hashes in lake.table(artifact, CITED).group_by("cache").agg("hash").rows():
                cited.setdefault(cache, set()).update(hashes)
    for shard in {made.recipe.stage: made for made in lake.manifests(CACHE)}.values():
        cache, thinned = TextCache.holding(lake, shard), {}
        for key, places in cache.locate(cited.get(cache.stage, ())).items():
            if len(places) == cache.used[key].files["index.parquet"].rows:
                cleanup.whole_shards.append(cache.used[key])
            else:
                thinned[key] = places
                cleanup.freed[shard.label] -= _bytes(places)
        cleanup.thinned.append((cache, thinned))
    used = {shard.ref for cache, _ in cleanup.thinned for shard in cache.used.values()}
    cleanup.waiting_shards = [shard for shard in _unfinished_work(lake) if shard.ref not in used]
    staying = {artifact.folder for artifact in [*cleanup.kept.values(), *cleanup.whole_shards, *cleanup.waiting_shards]}
    for name, size in lake.storage.sizes("data").items():
        folder = "/".join(name.split("/")[:2])
        if folder not in staying and (label := label_of(folder)):
            cleanup.freed[label] += size
    cleanup.freed["savepoints"] = sum(file.stat().st_size for file in lake.savepoints.rglob("*") if file.is_file())
    return cleanup


def _unfinished_work(lake: Lake) -> list[Artifact]:
    needed, since = {ref for made in lake.manifests() for ref in made.needs}, datetime.now(UTC) - UNFINISHED_WORK
    return [shard for shard in lake.manifests(CACHE) if shard.ref not in needed and shard.created > since]


def _apply(lake: Lake, cleanup: Cleanup) -> None:
    """Each artifact is whole at every moment, and a nearly full disk is enough: plain garbage goes first, and shards
    are repacked a few at a time."""
    kept = [*cleanup.kept.values(), *cleanup.waiting_shards]
    thinned = [cache.used[key] for cache, located in cleanup.thinned for key in located]
    shards = {shard.ref: shard for shard in [*cleanup.whole_shards, *thinned]}
    shutil.rmtree(lake.savepoints, ignore_errors=True)
    needed = filter(None, map(lake.manifest, {ref for artifact in kept for ref in artifact.needs}))
    _sweep(lake, [*kept, *shards.values(), *needed])
    _rest_on(lake, cleanup.kept, shards)
    _sweep(lake, [*kept, *shards.values()])
    for cache, located in cleanup.thinned:
        for group in _a_shard_s_worth(located):
            old = [shards.pop(cache.used[key].ref) for key in group]
            new = cache.pack((digest, value.tobytes()) for digest, value in cache.values(group))
            shards |= {shard.ref: shard for shard in new}
            _rest_on(lake, cleanup.kept, shards)
            for shard in old:
                lake.remove(shard)
    lease.drop_expired(lake.storage)
    lake.storage.drop_stale_copies()


def _a_shard_s_worth(located: dict[str, pl.DataFrame]) -> Iterator[dict[str, pl.DataFrame]]:
    group, size = {}, 0
    for key, places in located.items():
        group[key] = places
        size += _bytes(places)
        if size >= SHARD_BYTES / 2:
            yield group
            group, size = {}, 0
    if group:
        yield group


def _bytes(places: pl.DataFrame) -> int:
    return int((places["end"] - places["start"]).sum())


def _rest_on(lake: Lake, kept: dict[Ref, Artifact], shards: Collection[Ref]) -> None:
    """An artifact that needs any other shard is made to need all of these that are of its caches."""
    for artifact in kept.values():
        if any(ref not in shards for ref in artifact.needs):
            caches = {ref.stage for ref in artifact.needs}
            needs = [ref for ref in shards if ref.stage in caches]
            kept[artifact.ref] = artifact.model_copy(update={"needs": needs})
            lake.storage.replace(artifact.ref.name, kept[artifact.ref].encode())


def _sweep(lake: Lake, staying: list[Artifact]) -> None:
    for ref in {artifact.ref for artifact in lake.manifests()} - {artifact.ref for artifact in staying}:
        lake.storage.delete(ref.name)
    for folder in set(lake.storage.folders("data")) - {artifact.folder for artifact in staying}:
        if label_of(folder):
            lake.storage.delete_folder(folder)

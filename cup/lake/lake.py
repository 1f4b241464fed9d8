"""Finds artifacts by their recipe, checks them, and commits new ones atomically."""

import json
import os
import shutil
import time
import uuid
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from cup.errors import CupError
from cup.hashing import hash_file
from cup.lake.manifest import FORMAT, Artifact, FileRecord, Recipe
from cup.lake.storage import Storage

DEFAULT_LAKE = "data_lake"


@dataclass
class Attempt:
    """A folder of its own to write into. Nobody sees it until its manifest exists."""

    folder: Path
    details: dict[str, Any] = field(default_factory=dict)
    needs: list[Artifact] = field(default_factory=list)

    def write(self, name: str, table: pl.DataFrame) -> None:
        table.rechunk().write_parquet(self.folder / f"{name}.parquet")  # chunks would show in the bytes


class Outcome(NamedTuple):
    artifact: Artifact
    reused: bool


class Lake:
    def __init__(self, location: str | Path | None = None) -> None:
        self.storage = Storage(location or os.environ.get("CUP_LAKE") or DEFAULT_LAKE)
        self.location = self.storage.location

    def manifest(self, stage: str, key: str) -> Artifact | None:
        return self._read_manifest(_manifest_name(stage, key))

    def manifests(self, stage: str) -> list[Artifact]:
        """Everything that a stage has committed, oldest first."""
        found = map(self._read_manifest, self.storage.names(f"manifests/{stage}"))
        return sorted(filter(None, found), key=lambda artifact: artifact.created)

    def find(self, recipe: Recipe) -> Artifact | None:
        """The recipe's artifact, if it exists and is whole."""
        artifact = self.manifest(recipe.stage, recipe.key)
        return artifact if artifact and not self.damage(artifact) else None

    def damage(self, artifact: Artifact) -> str | None:
        for name in artifact.files:
            if fault := self._fault(artifact, name):
                return f"{name} is {fault}"
        return "its cached texts are damaged or gone" if any(map(self.damage, artifact.needs)) else None

    def path(self, artifact: Artifact, name: str) -> Path:
        """One of an artifact's files, checked against the manifest."""
        if fault := self._fault(artifact, name):
            raise CupError(f"The {artifact.label} stage's {name} is {fault}. `cup run` rebuilds it.")
        return self.storage.root / artifact.folder / name

    def table(self, artifact: Artifact, name: str, columns: list[str] | None = None) -> pl.DataFrame:
        return pl.read_parquet(self.path(artifact, f"{name}.parquet"), columns=columns, glob=False)

    def produce(self, recipe: Recipe, label: str, build: Callable[[Attempt], None], force: bool = False) -> Outcome:
        """Reuse the recipe's artifact or build it. Of two runs that build at once, the first to commit wins."""
        name = _manifest_name(recipe.stage, recipe.key)
        if not force and (found := self.find(recipe)):
            return Outcome(found, reused=True)
        built = self._attempt(recipe, label, build)
        manifest = built.model_dump_json(indent=1).encode()
        if not self.storage.create(name, manifest):
            if not force and (winner := self.find(recipe)):
                shutil.rmtree(self.storage.root / built.folder)
                return Outcome(winner, reused=False)
            self.storage.replace(name, manifest)
        return Outcome(built, reused=False)

    def remove(self, artifact: Artifact) -> None:
        self.storage.delete(_manifest_name(artifact.recipe.stage, artifact.key))
        shutil.rmtree(self.storage.root / artifact.folder, ignore_errors=True)

    def _attempt(self, recipe: Recipe, label: str, build: Callable[[Attempt], None]) -> Artifact:
        folder = f"data/{label}-{uuid.uuid4().hex}"
        attempt, started = Attempt(self.storage.root / folder), time.perf_counter()
        new_parents = [parent for parent in attempt.folder.parents if not parent.exists()]
        attempt.folder.mkdir(parents=True)
        try:
            build(attempt)
            files = sorted(path for path in attempt.folder.rglob("*") if path.is_file())
            records = {path.relative_to(attempt.folder).as_posix(): _describe(path) for path in files}
        except BaseException:
            shutil.rmtree(attempt.folder, ignore_errors=True)
            for parent in new_parents:
                if not any(parent.iterdir()):
                    parent.rmdir()
            raise
        return Artifact(
            recipe=recipe,
            label=label,
            folder=folder,
            files=records,
            needs=attempt.needs,
            details=attempt.details,
            created=datetime.now(UTC),
            seconds=time.perf_counter() - started,
        )

    def _read_manifest(self, name: str) -> Artifact | None:
        """A damaged manifest counts as none."""
        try:
            fields = json.loads(self.storage.read(name) or b"")
            if fields["format"] > FORMAT:
                raise CupError(f"The lake {self.location} was written by a newer CUP. Upgrade to read it.")
            artifact = Artifact.model_validate(fields)
        except (ValueError, KeyError, TypeError):
            return None
        return artifact if name == _manifest_name(artifact.recipe.stage, artifact.key) else None

    def _fault(self, artifact: Artifact, name: str) -> str | None:
        path = self.storage.root / artifact.folder / name
        if not path.is_file():
            return "missing"
        return None if _current_hash(path) == artifact.files[name].hash else "damaged"


def _manifest_name(stage: str, key: str) -> str:
    return f"manifests/{stage}/{key}.json"


def _describe(path: Path) -> FileRecord:
    rows = pl.scan_parquet(path, glob=False).select(pl.len()).collect().item() if path.suffix == ".parquet" else None
    return FileRecord(size=path.stat().st_size, hash=_current_hash(path), rows=rows)


def _current_hash(path: Path) -> str:
    status = path.stat()
    return _hash_of_version(path, status.st_size, status.st_ctime_ns)


@lru_cache(maxsize=65536)
def _hash_of_version(path: Path, size: int, changed: int) -> str:
    """A process reads a file again only after it has been touched."""
    return hash_file(path)

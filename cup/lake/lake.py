"""Finds artifacts by their recipe, checks them, and commits new ones atomically."""

import json
import os
import re
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from cup.errors import CupError
from cup.hashing import hash_file
from cup.lake.manifest import FORMAT, Artifact, FileRecord, Recipe, Ref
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
    def __init__(self, location: str | Path | None = None, quick: bool = False) -> None:
        """A `quick` lake takes a file that has not been written since its commit for whole, without reading it.

        A bucket is always treated so: its files are checked when they are fetched.
        """
        self.storage = Storage(location or os.environ.get("CUP_LAKE") or DEFAULT_LAKE)
        self.location = self.storage.location
        self.savepoints = self.storage.root / "savepoints"
        """Where unfinished training keeps its state, on this machine."""
        self._trusts_stamps = quick or self.storage.remote

    def manifest(self, ref: Ref) -> Artifact | None:
        return self._read_manifest(ref.name)

    def manifests(self, stage: str = "") -> list[Artifact]:
        """Everything that a stage has committed, or by default that any has, oldest first."""
        found = map(self._read_manifest, self.storage.names(f"manifests/{stage}"))
        return sorted(filter(None, found), key=lambda artifact: artifact.created)

    def find(self, what: Recipe | Ref) -> Artifact | None:
        """The artifact, if it exists and is whole."""
        artifact = self.manifest(what if isinstance(what, Ref) else what.ref)
        return artifact if artifact and not self.damage(artifact) else None

    def damage(self, artifact: Artifact) -> str | None:
        for name in artifact.files:
            if fault := self._fault(artifact, name):
                return f"{name} is {fault}"
        return None if all(map(self.find, artifact.needs)) else "its cached texts are damaged or gone"

    def path(self, artifact: Artifact, name: str) -> Path:
        """One of an artifact's files on the local disk, checked against the manifest."""
        if fault := self._fault_of_copy(artifact, name):
            raise CupError(f"The {artifact.label} stage's {name} is {fault}. `cup run` rebuilds it.")
        return self.storage.root / artifact.folder / name

    def table(self, artifact: Artifact, name: str, columns: list[str] | None = None) -> pl.DataFrame:
        return pl.read_parquet(self.path(artifact, f"{name}.parquet"), columns=columns, glob=False)

    def produce(self, recipe: Recipe, label: str, build: Callable[[Attempt], None], force: bool = False) -> Outcome:
        """Reuse the recipe's artifact or build it. Of two runs that build at once, the first to commit wins."""
        if not force and (found := self.find(recipe)):
            return Outcome(found, reused=True)
        folder, started = f"data/{label}-{uuid.uuid4().hex}", time.perf_counter()
        with self._attempt(folder) as attempt:
            build(attempt)
            files = sorted(path for path in attempt.folder.rglob("*") if path.is_file())
            names = [path.relative_to(attempt.folder).as_posix() for path in files]
            built = Artifact(
                recipe=recipe,
                label=label,
                folder=folder,
                files={name: self._keep(f"{folder}/{name}") for name in names},
                needs=[shard.ref for shard in attempt.needs],
                details=attempt.details,
                created=datetime.now(UTC),
                seconds=time.perf_counter() - started,
            )
        if not self.storage.create(recipe.ref.name, built.encode()):
            if not force and (winner := self.find(recipe)) and winner.folder != folder:
                self.storage.delete_folder(folder)
                return Outcome(winner, reused=False)
            self.storage.replace(recipe.ref.name, built.encode())
        return Outcome(built, reused=False)

    def remove(self, artifact: Artifact) -> None:
        self.storage.delete(artifact.ref.name)
        self.storage.delete_folder(artifact.folder)

    @contextmanager
    def _attempt(self, folder: str) -> Iterator[Attempt]:
        """A failure leaves nothing behind."""
        attempt = Attempt(self.storage.root / folder)
        new_parents = [parent for parent in attempt.folder.parents if not parent.exists()]
        try:
            attempt.folder.mkdir(parents=True)
            yield attempt
        except BaseException as error:
            with suppress(CupError, OSError):
                self.storage.delete_folder(folder)
                for parent in new_parents:
                    parent.rmdir()
            if "No space left on device" in str(error):  # each library wraps it in an exception of its own
                raise CupError(f"The disk of {self.storage.root} is full. `cup gc --apply` may make room.") from error
            raise

    def _keep(self, name: str) -> FileRecord:
        path, rows = self.storage.root / name, None
        # safetensors ignores the umask, and a server under another account could not read its files.
        path.chmod(path.parent.stat().st_mode & 0o666)
        if path.suffix == ".parquet":
            rows = pl.scan_parquet(path, glob=False).select(pl.len()).collect().item()
        self.storage.keep(name)
        return FileRecord(size=path.stat().st_size, hash=_current_hash(path), rows=rows, stamp=self.storage.stamp(name))

    def _read_manifest(self, name: str) -> Artifact | None:
        """A damaged manifest counts as none."""
        try:
            fields = json.loads(self.storage.read(name) or b"")
            if fields["format"] > FORMAT:
                raise CupError(f"The lake {self.location} was written by a newer CUP. Upgrade to read it.")
            artifact = Artifact.model_validate(fields)
        except (ValueError, KeyError, TypeError):
            return None
        return artifact if name == artifact.ref.name else None

    def _fault(self, artifact: Artifact, name: str) -> str | None:
        if self._trusts_stamps:
            stamp = self.storage.stamp(f"{artifact.folder}/{name}")
            if stamp in (None, artifact.files[name].stamp):
                return None if stamp else "missing"
            if self.storage.remote:
                self.storage.fetch(f"{artifact.folder}/{name}")
        return _fault_of(self.storage.root / artifact.folder / name, artifact.files[name])

    def _fault_of_copy(self, artifact: Artifact, name: str) -> str | None:
        path, record = self.storage.root / artifact.folder / name, artifact.files[name]
        if self.storage.remote and _fault_of(path, record):
            self.storage.fetch(f"{artifact.folder}/{name}")
        return _fault_of(path, record)


def label_of(folder: str) -> str | None:
    """The step that made an attempt's folder, or None if the folder is somebody else's."""
    found = re.fullmatch(r"data/(.+)-[0-9a-f]{32}", folder)
    return found[1] if found else None


def _fault_of(path: Path, record: FileRecord) -> str | None:
    if not path.is_file():
        return "missing"
    return None if _current_hash(path) == record.hash else "damaged"


def _current_hash(path: Path) -> str:
    status = path.stat()
    return _hash_of_version(path, status.st_size, status.st_ctime_ns)


@lru_cache(maxsize=65536)
def _hash_of_version(path: Path, size: int, changed: int) -> str:
    """A process reads a file again only after it has been touched."""
    return hash_file(path)

"""The bytes of a lake, in a folder or a bucket. A bucket's large files are used through a copy on the local disk."""

import os
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta
from functools import cached_property
from pathlib import Path
from uuid import uuid4

import obstore
from obstore.exceptions import AlreadyExistsError, BaseError, GenericError
from obstore.store import LocalStore, S3Store

from cup.errors import CupError, PassingFault
from cup.hashing import hash_text

# A folder that the bucket lacks may belong to an attempt that is still being written on this machine.
LONGEST_ATTEMPT = timedelta(days=7)
STORED = ".stored"


class Storage:
    def __init__(self, location: str | Path) -> None:
        self.remote = "://" in str(location)
        if self.remote:
            self.location = str(location).rstrip("/")
            if not self.location.startswith("s3://"):
                raise CupError("The lake must be a folder or an s3:// URL.")
            copies = Path(os.environ.get("CUP_CACHE") or "~/.cache/cup").expanduser().absolute()
            self.root = copies / hash_text(self.location)
        else:
            self.root = Path(location).expanduser().absolute()
            self.location = str(self.root)
            if self.root.exists() and not self.root.is_dir():
                raise CupError(f"The lake must be a folder, and {location} is a file.")

    def read(self, name: str) -> bytes | None:
        with self._explaining(), suppress(FileNotFoundError):
            return bytes(obstore.get(self._store, name).bytes()) if self.exists else None
        return None

    def create(self, name: str, content: bytes) -> bool:
        """Atomically, and only if absent. Says whether this call was the one that created it."""
        with self._explaining(), suppress(AlreadyExistsError):
            obstore.put(self._store, name, content, mode="create")
            return True
        return False

    def replace(self, name: str, content: bytes) -> None:
        with self._explaining():
            obstore.put(self._store, name, content)

    def sizes(self, folder: str) -> dict[str, int]:
        """Every file under a folder, by name."""
        with self._explaining():
            found = obstore.list(self._store, folder).collect() if self.exists else []
        return dict(sorted((entry["path"], entry["size"]) for entry in found))

    def names(self, folder: str) -> list[str]:
        return list(self.sizes(folder))

    def folders(self, folder: str) -> list[str]:
        with self._explaining():
            return list(obstore.list_with_delimiter(self._store, folder)["common_prefixes"]) if self.exists else []

    def delete(self, name: str) -> None:
        with self._explaining(), suppress(FileNotFoundError):
            obstore.delete(self._store, name)

    def delete_folder(self, folder: str) -> None:
        for name in self.names(folder) if self.remote else []:
            self.delete(name)
        shutil.rmtree(self.root / folder, ignore_errors=True)

    def stamp(self, name: str) -> str | None:
        """Something that changes whenever the file is written, or None if there is no such file."""
        with self._explaining(), suppress(FileNotFoundError):
            found = obstore.head(self._store, name)
            return f"{found['size']} {found['e_tag']}"
        return None

    def keep(self, name: str) -> None:
        """Makes a file that was written under `root` last, even through a power cut."""
        with self._explaining(), (self.root / name).open("r+b") as file:
            if self.remote:
                obstore.put(self._store, name, file)
                self._mark_stored(name)
            else:
                os.fsync(file.fileno())

    def fetch(self, name: str) -> None:
        """Puts a fresh copy of a bucket's file under `root`."""
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(f".{uuid4().hex}.partial")
        try:
            with self._explaining(), suppress(FileNotFoundError):
                with partial.open("wb") as file:
                    file.writelines(obstore.get(self._store, name))
                partial.replace(path)
                self._mark_stored(name)
        finally:
            partial.unlink(missing_ok=True)

    def drop_stale_copies(self) -> None:
        """Removes this machine's copies of what the bucket no longer has."""
        copies = list(self.root.glob("data/*")) if self.remote else []
        stored = set(self.folders("data")) if copies else set()
        for copy in copies:
            with suppress(FileNotFoundError):
                abandoned = time.time() - copy.stat().st_mtime > LONGEST_ATTEMPT.total_seconds()
                if f"data/{copy.name}" not in stored and (abandoned or (copy / STORED).exists()):
                    shutil.rmtree(copy, ignore_errors=True)

    @property
    def exists(self) -> bool:
        return self.remote or self.root.exists()

    @cached_property
    def _store(self) -> LocalStore | S3Store:
        if not self.remote:
            return LocalStore(self.root, mkdir=True)
        # The endpoint and the keys come from AWS_* variables, so plain HTTP is used only if the user wrote it there.
        return S3Store.from_url(self.location, client_options={"allow_http": True}, retry_config={"max_retries": 5})

    def _mark_stored(self, name: str) -> None:
        self.root.joinpath(*name.split("/")[:2], STORED).touch()

    @contextmanager
    def _explaining(self) -> Iterator[None]:
        try:
            yield
        except BaseError as error:
            kind = PassingFault if self.remote and isinstance(error, GenericError) else CupError
            cause = str(error).partition("\n")[0]
            hint = " Check the bucket's name and the AWS_* variables." if self.remote else ""
            raise kind(f"The lake {self.location} cannot be used: {cause}.{hint}") from error

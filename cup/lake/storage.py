"""The bytes of a lake: small records through obstore, and large files on the local disk."""

from functools import cached_property
from pathlib import Path

import obstore
from obstore.exceptions import AlreadyExistsError
from obstore.store import LocalStore

from cup.errors import CupError


class Storage:
    def __init__(self, location: str | Path) -> None:
        if "://" in str(location):
            raise CupError(f"The lake must be a folder, not the URL {location}.")
        self.root = Path(location).expanduser().absolute()
        self.location = str(self.root)
        if self.root.exists() and not self.root.is_dir():
            raise CupError(f"The lake must be a folder, and {location} is a file.")

    @cached_property
    def _store(self) -> LocalStore:
        return LocalStore(self.root, mkdir=True)

    def read(self, name: str) -> bytes | None:
        try:
            return bytes(obstore.get(self._store, name).bytes()) if self.root.exists() else None
        except FileNotFoundError:
            return None

    def create(self, name: str, content: bytes) -> bool:
        """Atomically, and only if absent. Says whether this call was the one that created it."""
        try:
            obstore.put(self._store, name, content, mode="create")
        except AlreadyExistsError:
            return False
        return True

    def replace(self, name: str, content: bytes) -> None:
        obstore.put(self._store, name, content)

    def names(self, folder: str) -> list[str]:
        found = obstore.list(self._store, folder).collect() if self.root.exists() else []
        return sorted(entry["path"] for entry in found)

    def delete(self, name: str) -> None:
        (self.root / name).unlink(missing_ok=True)

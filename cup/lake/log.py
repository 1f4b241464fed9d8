"""A pointer that only moves forward, made of numbered entries that are each created if absent."""

import logging
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Generic, TypeVar

from pydantic import ValidationError

from cup.lake.manifest import Record
from cup.lake.storage import Storage

Entry = TypeVar("Entry", bound=Record)


class Log(Generic[Entry]):
    """A damaged entry counts as none, so the one before it stands."""

    def __init__(self, storage: Storage, folder: str, kind: type[Entry]) -> None:
        self._storage, self._folder, self._kind = storage, folder, kind

    def numbers(self) -> list[int]:
        stems = (PurePosixPath(name).stem for name in self._storage.names(self._folder))
        return [int(stem) for stem in stems if stem.isdecimal()]

    def read(self, number: int) -> Entry | None:
        try:
            return self._kind.model_validate_json(self._storage.read(self._name(number)) or b"")
        except ValidationError:
            logging.getLogger("cup").warning(f"The lake's {self._name(number)} is damaged, so it does not count.")
            return None

    def newest_first(self) -> Iterator[tuple[int, Entry]]:
        return ((number, entry) for number in reversed(self.numbers()) if (entry := self.read(number)))

    def latest(self) -> Entry | None:
        return next((entry for _, entry in self.newest_first()), None)

    def append(self, entry: Entry) -> int:
        """The entry's number. One that repeats the latest is not written again."""
        content = entry.encode()
        while True:
            last = max(self.numbers(), default=0)
            if self._storage.read(self._name(last)) == content:
                return last
            if self._storage.create(self._name(last + 1), content):
                return last + 1

    def _name(self, number: int) -> str:
        return f"{self._folder}/{number:08}.json"

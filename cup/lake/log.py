"""A pointer that only moves forward, made of numbered entries that are each created if absent."""

from pathlib import PurePosixPath
from typing import Generic, TypeVar

from pydantic import BaseModel, ValidationError

from cup.errors import CupError
from cup.lake.storage import Storage

Entry = TypeVar("Entry", bound=BaseModel)


class Log(Generic[Entry]):
    def __init__(self, storage: Storage, folder: str, kind: type[Entry]) -> None:
        self._storage, self._folder, self._kind = storage, folder, kind

    def numbers(self) -> list[int]:
        stems = (PurePosixPath(name).stem for name in self._storage.names(self._folder))
        return [int(stem) for stem in stems if stem.isdecimal()]

    def read(self, number: int) -> Entry:
        try:
            return self._kind.model_validate_json(self._storage.read(self._name(number)) or b"")
        except ValidationError as error:
            raise CupError(
                f"The lake's {self._name(number)} is damaged. `cup run --reviews … --items …` writes a new one."
            ) from error

    def latest(self) -> Entry | None:
        numbers = self.numbers()
        return self.read(numbers[-1]) if numbers else None

    def append(self, entry: Entry) -> int:
        """The entry's number. One that repeats the latest is not written again."""
        content = entry.model_dump_json(indent=1).encode()
        while True:
            last = max(self.numbers(), default=0)
            if self._storage.read(self._name(last)) == content:
                return last
            if self._storage.create(self._name(last + 1), content):
                return last + 1

    def _name(self, number: int) -> str:
        return f"{self._folder}/{number:08}.json"

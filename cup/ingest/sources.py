"""Where the input comes from: files, folders, pipes and URLs, all turned into local files."""

import shutil
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from pydantic import BaseModel, ConfigDict, field_serializer

from cup.errors import CupError
from cup.hashing import hash_file, hash_json
from cup.ingest import urls

DATA_SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".parquet", ".xlsx")


class Inputs(BaseModel):
    """The files, folders or URLs that the user named for each role."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    reviews: list[str]
    items: list[str]
    authors: list[str] = []
    genres: list[str] = []

    def absolute(self) -> Self:
        """The same inputs, as they can be found again from any working folder."""
        return self.model_copy(update={role: list(map(_absolute, places)) for role, places in self})

    @field_serializer("*")
    def _storable(self, places: list[str]) -> list[str]:
        """As the lake and Prefect record them."""
        return list(map(urls.storable, places))


@dataclass(frozen=True)
class InputFile:
    path: Path
    name: str
    """What messages and the rejected table call it: no folder above the one the user named."""


@dataclass(frozen=True)
class InputFiles:
    reviews: list[InputFile]
    items: list[InputFile]
    authors: list[InputFile] = field(default_factory=list)
    genres: list[InputFile] = field(default_factory=list)

    def fingerprint(self) -> dict[str, str]:
        """For each role that has files, a hash of their content, whatever their names and order."""
        return {
            role: hash_json(sorted(hash_file(file.path) for file in files))
            for role, files in vars(self).items()
            if files
        }


@contextmanager
def local_files(inputs: Inputs) -> Iterator[InputFiles]:
    """Every input as a local file. Downloads are removed on leaving."""
    with tempfile.TemporaryDirectory(prefix="cup-download-") as downloads:
        yield InputFiles(
            **{
                role: _named_apart(
                    [file for place in dict.fromkeys(places) for file in _files_at(place, Path(downloads))]
                )
                for role, places in inputs
            }
        )


def _absolute(place: str) -> str:
    return urls.whole(place) if urls.is_url(place) else str(_existing(place))


def _existing(place: str) -> Path:
    path = Path(place).expanduser().absolute()
    if not place or not path.exists():
        raise CupError(f"There is no file or folder {place!r}. Give a local path or an http(s) URL.")
    return path


def _files_at(place: str, downloads: Path) -> list[InputFile]:
    if urls.is_url(place):
        path = Path(tempfile.mkdtemp(dir=downloads), "download")
        return [InputFile(path, urls.download(place, path))]
    path = _existing(place)
    if path.is_file():
        return [InputFile(path, path.name)]
    if not path.is_dir():
        # A pipe can be read only once.
        with path.open("rb") as pipe, tempfile.NamedTemporaryFile(dir=downloads, delete=False) as copy:
            shutil.copyfileobj(pipe, copy)
        return [InputFile(Path(copy.name), path.name)]
    names = sorted(file.relative_to(path) for file in path.rglob("*") if file.is_file())
    files = [InputFile(path / name, name.as_posix()) for name in names if _is_data(name)]
    if not files:
        raise CupError(f"The folder {place} holds no file ending in {', '.join(DATA_SUFFIXES)} (or .gz).")
    return files


def _named_apart(files: list[InputFile]) -> list[InputFile]:
    """Files of the same name are numbered in the order given, so that a rejected row can be found."""
    totals, seen, named = Counter(file.name for file in files), Counter[str](), []
    for file in files:
        seen[file.name] += 1
        named.append(InputFile(file.path, f"{file.name} ({seen[file.name]})") if totals[file.name] > 1 else file)
    return named


def _is_data(name: Path) -> bool:
    """Hidden files, Spark's markers and Excel's lock files are not."""
    hidden = any(part.startswith((".", "_", "~$")) for part in name.parts)
    return not hidden and name.name.lower().removesuffix(".gz").endswith(DATA_SUFFIXES)

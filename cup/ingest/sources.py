"""Where the input comes from: files, folders, URLs and frames, all turned into local files."""

import shutil
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self
from urllib.parse import unquote, urlsplit

from pydantic import BaseModel, ConfigDict

from cup.errors import CupError, PassingFault
from cup.hashing import hash_file, hash_json

if TYPE_CHECKING:
    import polars as pl

DATA_SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".ndjson", ".parquet", ".xlsx")
DOWNLOAD_TIMEOUT_SECONDS = 60


class Inputs(BaseModel):
    """The files, folders or URLs that the user named for each role."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    reviews: list[str]
    items: list[str]
    authors: list[str] = []
    genres: list[str] = []

    def absolute(self) -> Self:
        """The same inputs, as they can be found again from any working folder."""
        return self.model_copy(
            update={
                role: [place if _is_url(place) else str(_existing(place)) for place in places] for role, places in self
            }
        )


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


def save_frame(frame: Any, path: Path) -> None:
    """Write a polars or pandas frame as Parquet, so that frames are read the same way as files."""
    as_polars(frame).write_parquet(path)


def as_polars(frame: Any) -> "pl.DataFrame":
    import polars as pl

    if isinstance(frame, pl.LazyFrame):
        frame = frame.collect()
    if isinstance(frame, pl.DataFrame):
        return frame.drop(name for name, kind in frame.schema.items() if kind == pl.Object)
    if not hasattr(frame, "reset_index") or not hasattr(frame, "columns"):
        raise CupError(f"Expected a path, a URL, or a polars or pandas frame, not a {type(frame).__name__}.")
    if any(name and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index(allow_duplicates=True)
    if frame.columns.has_duplicates:
        raise CupError(
            f"The frame has two columns called {frame.columns[frame.columns.duplicated()][0]!r}. Rename one."
        )
    return pl.DataFrame({str(name): _from_pandas(column) for name, column in frame.items()})


def _from_pandas(column: Any) -> "pl.Series":
    import polars as pl

    try:
        return pl.Series(pl.from_pandas(column))
    except (TypeError, ValueError, OverflowError, NotImplementedError, pl.exceptions.PolarsError):
        # A column of mixed types, such as the ids 7 and "7a", is spelled out as a file would have it.
        return pl.Series([None if gap else str(cell) for cell, gap in zip(column, column.isna(), strict=True)])


def _is_url(place: str) -> bool:
    return place.lower().startswith(("http://", "https://"))


def _existing(place: str) -> Path:
    path = Path(place).expanduser().absolute()
    if not place or not path.exists():
        raise CupError(f"There is no file or folder {place!r}. Give a local path or an http(s) URL.")
    return path


def _files_at(place: str, downloads: Path) -> list[InputFile]:
    if _is_url(place):
        return [_download(place, Path(tempfile.mkdtemp(dir=downloads)) / "download")]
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


def _download(url: str, path: Path) -> InputFile:
    from http import HTTPStatus
    from http.client import HTTPException, InvalidURL
    from urllib.error import HTTPError
    from urllib.request import urlopen

    # Only the last part of the path is ever shown, as the rest of a URL may hold a secret.
    name = unquote(urlsplit(url).path.rstrip("/").rpartition("/")[2]) or "download"
    try:
        with urlopen(url, timeout=DOWNLOAD_TIMEOUT_SECONDS) as reply, path.open("wb") as file:
            shutil.copyfileobj(reply, file)
            if reply.length:
                raise OSError(f"it ended {reply.length:,} bytes early")
    except (InvalidURL, ValueError):
        advice = "Write spaces as %20, and use a signed link rather than a user name and password."
        raise CupError(f"The URL of {name} is not valid. {advice}") from None
    except (OSError, HTTPException) as error:
        lasting = isinstance(error, HTTPError) and error.code < HTTPStatus.TOO_MANY_REQUESTS
        kind = CupError if lasting else PassingFault
        raise kind(f"The download of {name} failed: {error}. Check the URL and try again.") from error
    return InputFile(path, name)

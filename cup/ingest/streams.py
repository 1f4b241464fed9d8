"""A file's bytes, unpacked, and its text as UTF-8 with line feeds."""

import io
import json
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Literal, Self

import numpy as np
from isal import igzip, isal_zlib

from cup.errors import CupError
from cup.ingest import limits
from cup.ingest.sources import InputFile
from cup.settings.ingest import IngestSettings

GZIP = b"\x1f\x8b"
# The first block is small, so that looking at the top of a file is cheap.
FIRST_BLOCK = 2**18
BLOCK = 2**23
# Decoded text takes up to four bytes a character, and is quickest to handle while it fits the processor's cache.
PIECE = 2**17


@dataclass(frozen=True)
class Dialect:
    """How text files are written. Reviews and items often come from different programs, so each has its own."""

    encoding: str | None = None
    quotes: bool = True
    separator: str | None = None
    prefix: str | None = None
    """What the names of the settings start with, if there are any for this file."""

    @classmethod
    def of(cls, prefix: Literal["review", "item"], settings: IngestSettings) -> Self:
        encoding, quotes = getattr(settings, f"{prefix}_encoding"), getattr(settings, f"{prefix}_quotes")
        return cls(encoding, quotes, settings.separator, prefix)

    def advice(self, setting: str, when: str) -> str:
        return f" Or, {when}, use --set ingest.{self.prefix}_{setting}." if self.prefix else ""


def is_gzipped(file: InputFile) -> bool:
    with file.path.open("rb") as stream:
        return stream.read(2) == GZIP


@contextmanager
def unpacked(file: InputFile) -> Iterator[Any]:
    """A binary stream."""
    try:
        with igzip.IGzipFile(file.path) if is_gzipped(file) else file.path.open("rb") as stream:  # type: ignore[no-untyped-call]
            yield stream
    except (EOFError, igzip.BadGzipFile, isal_zlib.error) as error:  # type: ignore[misc]
        raise CupError(f"{file.name} is cut short or damaged ({error}). Download or export it again.") from error


def refuse_bomb(file: InputFile) -> None:
    """Unpacking is much quicker than parsing, so try it alone on as much of the file as could pass the limit."""
    with unpacked(file) as stream:
        while stream.fileobj.tell() < 2 * limits.FREE_EXPANSION_BYTES / limits.MAX_EXPANSION and stream.read(2**20):
            limits.check_expansion(file.name, stream.fileobj.tell(), stream.tell())


def blocks(file: InputFile, dialect: Dialect, whole_lines: bool = True) -> Iterator[tuple[int, bytes]]:
    """Each block with the number of its first line."""
    waiting: list[bytes] = []
    first, size, held = 1, FIRST_BLOCK, 0
    for line_after, piece in _pieces(file, dialect, whole_lines):
        waiting.append(piece)
        held += len(piece)
        if held >= size:
            yield first, b"".join(waiting)
            waiting, first, size, held = [], line_after, BLOCK, 0
    if waiting:
        yield first, b"".join(waiting)


def _pieces(file: InputFile, dialect: Dialect, whole_lines: bool) -> Iterator[tuple[int, bytes]]:
    line, packed = 1, file.path.stat().st_size
    with unpacked(file) as stream:
        encoding = dialect.encoding or json.detect_encoding(stream.peek(4))
        # Bytes that do not decode are kept until `encode` refuses them, which tells their line.
        text = io.TextIOWrapper(stream, encoding, "surrogateescape")
        try:
            while start := text.read(PIECE):
                end = text.readline(limits.MAX_ROW_BYTES) if whole_lines else ""
                if len(end) == limits.MAX_ROW_BYTES:
                    raise limits.row_too_long(file.name, line + start.count("\n"))
                limits.check_expansion(file.name, packed, stream.tell())
                piece = (start + end).encode()
                line += count_lines(piece)
                yield line, piece
        except UnicodeError as error:
            line += error.object.count("\n", 0, error.start) if isinstance(error, UnicodeEncodeError) else 0
            raise CupError(
                f"{file.name} line {line} is not {encoding.removesuffix('-sig').upper()} text, or is cut short. Save "
                "the file as UTF-8." + dialect.advice("encoding=cp1252", "for the encoding of Western European Windows")
            ) from error


def count_lines(data: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")))

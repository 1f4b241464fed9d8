"""A file's bytes, unpacked, and its text as UTF-8 in blocks of whole lines."""

import codecs
import json
from collections.abc import Iterator
from itertools import chain

import polars as pl
from isal import igzip, isal_zlib

from cup.errors import CupError
from cup.ingest import limits
from cup.ingest.sources import InputFile

GZIP = b"\x1f\x8b"
# The first chunk is small, so that looking at the top of a file is cheap.
FIRST_CHUNK_BYTES = 2**18
CHUNK_BYTES = 2**23


def is_gzipped(file: InputFile) -> bool:
    with file.path.open("rb") as stream:
        return stream.read(2) == GZIP


def chunks(file: InputFile) -> Iterator[bytes]:
    packed, unpacked = file.path.stat().st_size, 0
    try:
        with igzip.IGzipFile(file.path, "rb") if is_gzipped(file) else file.path.open("rb") as stream:
            while chunk := stream.read(CHUNK_BYTES if unpacked else FIRST_CHUNK_BYTES):
                unpacked += len(chunk)
                limits.check_expansion(file.name, packed, unpacked)
                yield chunk
    except (EOFError, igzip.BadGzipFile, isal_zlib.error) as error:
        raise CupError(f"{file.name} is cut short or damaged ({error}). Download or export it again.") from error


def blocks(file: InputFile, encoding: str | None) -> Iterator[tuple[int, bytes]]:
    """Each block with the number of its first line. `encoding` is for text that is not Unicode."""
    line, rest = 1, b""
    for chunk in without_byte_order_mark(file):
        data = rest + chunk
        # A carriage return at the very end may be half of a line end.
        end = data.rfind(b"\n") + 1 or data.rfind(b"\r", 0, -1) + 1
        if max(len(data) - end, data.find(b"\n")) > limits.MAX_ROW_BYTES:
            raise limits.row_too_long(file.name, line)
        block, rest = data[:end], data[end:]
        if block:
            yield line, _as_utf8(block, encoding, file.name, line)
            line += count_line_ends(block)
    if rest:
        yield line, _as_utf8(rest, encoding, file.name, line)


def texts(file: InputFile, encoding: str | None) -> Iterator[str]:
    """The text in pieces, for a format in which lines mean nothing and may be of any length."""
    line, rest = 1, b""
    for chunk in without_byte_order_mark(file):
        # In every encoding, a comma is a whole character.
        data = rest + chunk
        end = data.rfind(b",") + 1
        if len(data) - end > limits.MAX_ROW_BYTES:
            raise limits.row_too_long(file.name, line)
        piece, rest = data[:end], data[end:]
        yield _as_utf8(piece, encoding, file.name, line).decode()
        line += piece.count(b"\n")
    yield _as_utf8(rest, encoding, file.name, line).decode()


def count_line_ends(block: bytes) -> int:
    return block.count(b"\n") + (block.count(b"\r") - block.count(b"\r\n") if b"\r" in block else 0)


def without_byte_order_mark(file: InputFile) -> Iterator[bytes]:
    rest = chunks(file)
    first = next(rest, b"")
    form = json.detect_encoding(first)
    if form.startswith("utf-8"):
        yield from chain([first.removeprefix(codecs.BOM_UTF8)], rest)
        return
    try:
        yield from codecs.iterencode(codecs.iterdecode(chain([first], rest), form), "utf-8")
    except UnicodeError as error:
        raise CupError(f"{file.name} starts as {form} text but is cut short or damaged. Export it again.") from error


def _as_utf8(block: bytes, encoding: str | None, name: str, line: int) -> bytes:
    try:
        pl.Series([block]).cast(pl.String)  # The quickest check that it is UTF-8.
    except pl.exceptions.PolarsError:
        try:
            return block.decode(encoding or "utf-8").encode()
        except UnicodeDecodeError as error:
            if error.end == len(block) and not block.endswith((b"\n", b"\r")) and "end of data" in error.reason:
                raise CupError(f"{name} is cut short in the middle of a character. Export it again.") from error
            raise CupError(
                f"{name} line {line + count_line_ends(block[: error.start])} is not {encoding or 'UTF-8'} text. "
                "Save it as UTF-8, or name its encoding: --set ingest.encoding=cp1252 for Western European Windows."
            ) from error
    return block

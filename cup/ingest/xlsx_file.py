"""Excel workbooks: every sheet that has the same header as the first one with the needed columns."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import polars as pl
from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

from cup.errors import CupError
from cup.ingest import limits
from cup.ingest.table import BATCH_ROWS, HEADER_ROWS, Fields, HeaderFit, Table, batch, find_header, wanted_names

ROW_NUMBER = re.compile(rb' r="[A-Z]*(\d{4,9})"')
SHARED_TEXT = re.compile(rb' t="s"[^<>]*><v>(\d{1,9})<')
FAR_COLUMN = re.compile(rb' r="([A-Z]{2,3})\d')


def open_xlsx(source: Path | io.BytesIO, name: str, size: int, fit: HeaderFit) -> Table:
    try:
        _check_size(source, name, size)
        book = CalamineWorkbook.from_filelike(
            io.BytesIO(source.read_bytes() if isinstance(source, Path) else source.getvalue())
        )
        titles = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        headers = {title: _header(book, title, fit) for title in titles}
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise CupError(f"{name} is cut short or damaged ({error}). Save it again.") from error
    names = max((names for _, names in headers.values()), key=fit, default=[])
    sheets = {title: row for title, (row, found) in headers.items() if found == names}

    def batches(fields: Fields) -> Iterator[pl.DataFrame]:
        places = {name: names.index(name) for name in wanted_names(fields)}
        for title, header_row in sheets.items():
            rows = ((number, row) for number, row in _rows(book, title) if number > header_row and any(row))
            while part := list(islice(rows, BATCH_ROWS)):
                cells = {name: [row[place] for _, row in part] for name, place in places.items()}
                yield batch(pl.DataFrame(cells), fields, [number for number, _ in part])

    others = [title for title in titles if title not in sheets]
    form = f"Excel, sheet {', '.join(sheets)}" + (f" (not {', '.join(others)})" if others else "")
    return Table(names, batches, form)


def _header(book: CalamineWorkbook, title: str, fit: HeaderFit) -> tuple[int, list[str]]:
    top = list(islice(_rows(book, title), HEADER_ROWS)) or [(0, [])]
    number, names = top[find_header([row for _, row in top], fit)]
    return number, names


def _rows(book: CalamineWorkbook, title: str) -> Iterator[tuple[int, list[str]]]:
    sheet = book.get_sheet_by_name(title, load_merged_cells=False)
    if sheet.start is not None:
        for number, row in enumerate(sheet.iter_rows(), 1):
            yield number, [_as_text(cell) for cell in row]


def _as_text(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer():
        # Excel keeps 15 digits, so a longer number is spelled as the rounded one that it is.
        return str(int(cell)) if abs(cell) < 1e15 else f"{cell:.14E}"
    return str(cell).strip()


def _check_size(source: Path | io.BytesIO, name: str, size: int) -> None:
    """A sheet is loaded as a dense grid, so a far-off cell or a long text in many cells could take all the memory."""
    with zipfile.ZipFile(source) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            raise CupError(f"{name} is an archive, not an xlsx workbook. Unpack it, or save it as xlsx or CSV.")
        limits.check_expansion(name, size, sum(member.file_size for member in archive.infolist()))
        shared = archive.read("xl/sharedStrings.xml") if "xl/sharedStrings.xml" in archive.namelist() else b""
        lengths = dict(enumerate(map(len, shared.split(b"</si>"))))
        for member in archive.namelist():
            if member.startswith("xl/worksheets/"):
                xml = archive.read(member)
                texts = (lengths.get(int(found[1]), 0) for found in SHARED_TEXT.finditer(xml))
                limits.check_expansion(name, size, sum(texts))
                columns = max(map(_column_number, set(FAR_COLUMN.findall(xml))), default=26)
                rows = max((int(found[1]) for found in ROW_NUMBER.finditer(xml)), default=1000)
                if rows * columns > limits.MAX_SHEET_CELLS:
                    raise CupError(
                        f"{name} has a sheet that spans more than the limit of {limits.MAX_SHEET_CELLS:,} cells. "
                        "Clear the cells outside the table, or save it as CSV."
                    )


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("@")) * 26**power for power, letter in enumerate(reversed(letters)))

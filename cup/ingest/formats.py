"""Tells a file's format from its first bytes, as names mislead and downloads may have none."""

import io
import re

from cup.errors import CupError
from cup.ingest import limits
from cup.ingest.csv_file import open_csv
from cup.ingest.json_file import open_json
from cup.ingest.sources import InputFile
from cup.ingest.streams import Dialect, blocks, is_gzipped, refuse_bomb, unpacked
from cup.ingest.table import HeaderFit, Table
from cup.ingest.typed_file import open_parquet

PARQUET, ZIP = b"PAR1", b"PK\x03\x04"
# After a comment or a code fence too, so that the JSON reader can name that line as the fault.
JSON = re.compile(rb"""\s*((//|#|```).*\n\s*)?(\{\s*["'}]|\{\s*u'|\[\s*([\[{\]]|"[^"\n]*"\s*[,\]]|\d+\s*,))""")
UNREAD = {
    rb"\xd0\xcf\x11\xe0": "an old or password-protected Excel workbook. Save it as xlsx or CSV",
    rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|\x1f\x8b|.{257}ustar[ \x00]": "an archive. Unpack it first",
    rb"(?i:\s*<(!doctype html|html))": "a web page. Give the address of the data file itself",
    rb"version https://git-lfs": "a Git LFS pointer. Fetch the file with `git lfs pull`",
    rb"ARROW1|SQLite format|%PDF-|\x80[\x02-\x05]": "not in a format that CUP reads. Export it as CSV or Parquet",
}


class EmptyFile(CupError):
    """Usually a failed export, but a fine list of no ids."""


def open_table(file: InputFile, fit: HeaderFit, dialect: Dialect) -> Table:
    size = file.path.stat().st_size
    if is_gzipped(file):
        refuse_bomb(file)
    with unpacked(file) as stream:
        start = stream.read(512)
    if start.startswith((PARQUET, ZIP)):
        source = _in_memory(file, size) if is_gzipped(file) else file.path
        if start.startswith(PARQUET):
            return open_parquet(source, file.name, size)
        from cup.ingest.xlsx_file import open_xlsx

        return open_xlsx(source, file.name, size, fit)
    for signature, what in UNREAD.items():
        if re.match(signature, start, re.DOTALL):
            raise CupError(f"{file.name} is {what}.")
    head = next((block for _, block in blocks(file, dialect, whole_lines=False) if block.strip()), b"")
    if not head:
        raise EmptyFile(f"{file.name} is empty. Export it again, or leave it out.")
    if JSON.match(head) or re.search(r"(?i)\.(jsonl|ndjson)\b", file.name):
        return open_json(file, head, fit, dialect)
    return open_csv(file, fit, dialect)


def _in_memory(file: InputFile, size: int) -> io.BytesIO:
    whole = io.BytesIO()
    with unpacked(file) as stream:
        while whole.write(stream.read(limits.MEGABYTE)):
            limits.check_expansion(file.name, size, whole.tell())
    return whole

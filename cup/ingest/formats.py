"""Tells a file's format from its first bytes, as names mislead and downloads may have none."""

import io
import re

from cup.errors import CupError
from cup.ingest.csv_file import open_csv
from cup.ingest.json_file import open_json
from cup.ingest.sources import InputFile
from cup.ingest.streams import chunks, is_gzipped, without_byte_order_mark
from cup.ingest.table import HeaderFit, Table
from cup.ingest.typed_file import open_parquet
from cup.settings.ingest import IngestSettings

PARQUET, ZIP = b"PAR1", b"PK\x03\x04"
JSON = re.compile(rb"""\s*(\{\s*["'}]|\{\s*u'|\[\s*[\[{\]])""")
UNREAD = {
    rb"\xd0\xcf\x11\xe0": "an old or password-protected Excel workbook. Save it as xlsx or CSV",
    rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd|7z\xbc\xaf|\x1f\x8b|.{257}ustar[ \x00]": "an archive. Unpack it first",
    rb"(?i:\s*<(!doctype html|html))": "a web page. Give the address of the data file itself",
    rb"version https://git-lfs": "a Git LFS pointer. Fetch the file with `git lfs pull`",
    rb"ARROW1|SQLite format|%PDF-|\x80[\x02-\x05]": "not in a format that CUP reads. Export it as CSV or Parquet",
}


def open_table(file: InputFile, fit: HeaderFit, settings: IngestSettings) -> Table:
    start = next(chunks(file), b"")
    if start.startswith((PARQUET, ZIP)):
        source = io.BytesIO(b"".join(chunks(file))) if is_gzipped(file) else file.path
        if start.startswith(PARQUET):
            return open_parquet(source, file.name, file.path.stat().st_size)
        from cup.ingest.xlsx_file import open_xlsx

        return open_xlsx(source, file.name, file.path.stat().st_size, fit)
    for signature, what in UNREAD.items():
        if re.match(signature, start, re.DOTALL):
            raise CupError(f"{file.name} is {what}.")
    head = next(without_byte_order_mark(file), b"")
    if not head.strip():
        raise CupError(f"{file.name} is empty. Export it again, or leave it out.")
    if JSON.match(head) or file.name.lower().removesuffix(".gz").endswith((".jsonl", ".ndjson")):
        return open_json(file, head, fit, settings)
    return open_csv(file, fit, settings)

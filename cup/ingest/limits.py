"""Limits on input, all far above real data."""

from cup.errors import CupError

MEGABYTE = 2**20
MAX_ROW_BYTES = 32 * MEGABYTE
MAX_LITERAL_BYTES = MEGABYTE
MAX_COLUMNS = 2_000
MAX_SHEET_CELLS = 100_000_000
MAX_EXPANSION = 200
FREE_EXPANSION_BYTES = 256 * MEGABYTE


def check_expansion(name: str, packed: int, unpacked: int) -> None:
    if unpacked > max(FREE_EXPANSION_BYTES, MAX_EXPANSION * packed):
        raise CupError(
            f"{name} unpacks to over {MAX_EXPANSION} times its size, which is the limit. "
            "If it is real data, give it uncompressed, as CSV or JSON Lines."
        )


def row_too_long(name: str, line: int) -> CupError:
    return CupError(
        f"{name} line {line}: the row is longer than the limit of {MAX_ROW_BYTES // MEGABYTE} MB. "
        "Give one review or item a row; large JSON must be an array or JSON Lines."
    )

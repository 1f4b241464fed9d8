"""Files of item ids, one a line."""

from pathlib import Path


def read_id_list(path: Path) -> list[str]:
    return [line.strip() for line in path.read_text(encoding="utf-8-sig").splitlines() if line.strip()]

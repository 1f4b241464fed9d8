"""Hashes that stay the same across processes, machines and library versions."""

import hashlib
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import xxhash


def hash_file(path: Path) -> str:
    """XXH3, which is quick enough to check gigabytes of artifacts on every run."""
    algorithm: Any = xxhash.xxh3_128
    with path.open("rb") as file:
        return str(hashlib.file_digest(file, algorithm).hexdigest())


def hash_text(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def hash_json(value: object) -> str:
    return hash_text(json.dumps(value, sort_keys=True))


def draw(names: Iterable[str], seed: int, purpose: str) -> list[float]:
    """A uniform number in [0, 1) for each name, which does not depend on what other names there are."""
    return [int(hash_text(f"{seed}\0{purpose}\0{name}")[:13], 16) / 16**13 for name in names]

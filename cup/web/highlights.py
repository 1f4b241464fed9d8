"""Finds a profile's pieces in the review that they came from."""

import re
from collections.abc import Iterable


def marked_parts(review: str, pieces: Iterable[str]) -> list[tuple[str, bool]]:
    """The review as (text, whether it is a piece), which joined are the review again."""
    parts, done = [], 0
    for start, end in sorted(span for piece in pieces if (span := _find(review, piece))):
        if end > (start := max(start, done)):
            parts += [(review[done:start], False), (review[start:end], True)]
            done = end
    return [part for part in [*parts, (review[done:], False)] if part[0]]


def _find(review: str, piece: str) -> tuple[int, int] | None:
    """As whole words if it can: phrases have lost their case, and sentences their line breaks."""
    if not (words := r"\s+".join(map(re.escape, piece.split()))):
        return None
    found = re.search(rf"(?<!\w){words}(?!\w)", review, re.IGNORECASE) or re.search(words, review, re.IGNORECASE)
    return found.span() if found else None

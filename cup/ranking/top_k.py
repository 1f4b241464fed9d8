"""The best columns of each row of scores."""

from collections.abc import Iterator

import numpy as np

from cup.ranking.vectors import Floats, Matrix, Rows

SCORES_PER_BLOCK = 2**23
GROUPS_PER_PLACE, SCORES_PER_GROUP = 8, 64


def blocks(rows: int, width: int) -> Iterator[slice]:
    """Runs of rows whose scores take a fixed amount of memory, however many users there are."""
    size = max(1, SCORES_PER_BLOCK // max(width, 1))
    return (slice(start, min(start + size, rows)) for start in range(0, rows, size))


def mask(scores: Floats, banned: Matrix) -> Floats:
    scores[banned.nonzero()] = -np.inf
    return scores


def top_k(scores: Floats, k: int) -> tuple[Rows, Rows]:
    """(row, column) of up to k best scores a row, by row and then best first. Minus infinity is never among
    them, and of equal scores the first column wins."""
    rows, columns = np.divmod(np.flatnonzero(scores >= _lower_bound(scores, k)), max(scores.shape[1], 1))
    order = np.lexsort((-scores[rows, columns], rows))
    rows, columns = rows[order], columns[order]
    kept = places(rows) < k
    return rows[kept], columns[kept]


def places(rows: Rows) -> Rows:
    """Each entry's place from 0 within its run, for sorted row numbers."""
    return np.arange(len(rows)) - np.searchsorted(rows, rows)


def strongest(matrix: Matrix, k: int) -> Matrix:
    """Only the k largest entries of each row, of a matrix with none below zero. Of equal ones, the first stay."""
    matrix = matrix.sorted_indices()
    sizes = np.diff(matrix.indptr)
    rows = np.arange(len(sizes)).repeat(sizes)
    # The bits of a positive float order as its value does, so one sort of integers serves for both keys.
    order = np.argsort((rows << 32) - matrix.data.astype(np.float32).view(np.int32), kind="stable")
    kept = np.sort(order[np.arange(len(rows)) - matrix.indptr[rows] < k])
    starts = np.append(0, sizes.clip(max=k).cumsum()).astype(matrix.indptr.dtype)
    return Matrix((matrix.data[kept], matrix.indices[kept], starts), matrix.shape, np.float32)


def _lower_bound(scores: Floats, k: int) -> Floats:
    """The k-th best of several groups' maxima is at most the k-th best score, and far cheaper to find."""
    count, width = scores.shape
    lowest = np.full((count, 1), np.finfo(np.float32).min)
    if width <= k:
        return lowest
    groups = min(width, max(GROUPS_PER_PLACE * k, 256, width // SCORES_PER_GROUP))
    maxima = scores[:, : width - width % groups].reshape(count, width // groups, groups).max(axis=1)
    bound: Floats = np.maximum(np.partition(maxima, -k, axis=1)[:, -k, None], lowest)
    return bound

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from cup.ranking.top_k import strongest, top_k
from cup.ranking.vectors import Matrix


@given(
    width=st.sampled_from([0, 1, 7, 300, 2000, 30_001]),
    k=st.integers(1, 40),
    levels=st.sampled_from([1, 3, 10**6]),
    banned=st.sampled_from([0, 0.5, 0.99, 1]),
    seed=st.integers(0, 99),
)
def test_it_is_a_stable_sort_without_the_banned(width, k, levels, banned, seed):
    random = np.random.default_rng(seed)
    scores = random.integers(-levels, 0, (4, width)).astype(np.float32)
    scores[random.random(scores.shape) < banned] = -np.inf
    expected = [
        (row, column)
        for row in range(4)
        for column in np.argsort(-scores[row], kind="stable")[:k]
        if np.isfinite(scores[row, column])
    ]
    assert list(zip(*top_k(scores, k), strict=True)) == expected


@given(k=st.integers(1, 12), levels=st.sampled_from([2, 4, 10**6]), seed=st.integers(0, 99))
def test_pruning_keeps_each_rows_largest_and_the_first_of_equals(k, levels, seed):
    dense = (np.random.default_rng(seed).integers(levels, size=(6, 10)) / 7).astype(np.float32)
    expected = dense.copy()
    np.put_along_axis(expected, np.argsort(-dense, axis=1, kind="stable")[:, k:], 0, axis=1)
    np.testing.assert_array_equal(strongest(Matrix(dense), k).toarray(), expected)

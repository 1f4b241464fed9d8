import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from cup.ranking.top_k import top_k


@given(
    width=st.sampled_from([0, 1, 7, 300, 2000]),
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

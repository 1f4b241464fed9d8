import numpy as np
from threadpoolctl import threadpool_info, threadpool_limits

from cup.threads import in_threads


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


def test_overlapping_callers_get_their_results_in_order_and_leave_blas_as_it_was():
    with threadpool_limits(2, "blas"):
        first, second = (in_threads(np.square, range(9)) for _ in range(2))
        assert (next(first), next(second)) == (0, 0)
        assert list(first) == [n * n for n in range(1, 9)]
        assert blas_threads() == {1}
        second.close()
        assert blas_threads() == {2}

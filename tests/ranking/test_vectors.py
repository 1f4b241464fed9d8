import numpy as np
import pytest
from scipy import sparse

from cup.ranking.vectors import Vectors


@pytest.mark.parametrize("density", [0, 0.01, 0.5])
@pytest.mark.parametrize("width", [0, 4])
def test_a_score_is_the_dot_product_of_both_parts(density, width):
    random = np.random.default_rng(0)

    def vectors(count):
        part = sparse.random_array((count, 50), density=density, format="csr", dtype="f4", rng=random)
        return Vectors(np.asfortranarray(random.normal(size=(count, width)), "f4"), part)

    users, items = vectors(30), vectors(200)
    whole_users, whole_items = (np.hstack([side.dense, side.sparse.toarray()]) for side in (users, items))
    np.testing.assert_allclose(users.scores(items), whole_users @ whole_items.T, atol=1e-5)

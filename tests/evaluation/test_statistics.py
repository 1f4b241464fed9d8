import polars as pl
import pytest

from cup.evaluation.statistics import paired_difference
from cup.settings.evaluate import EvaluateSettings


@pytest.mark.parametrize(("users", "worse", "exact"), [(1, 1, 1), (2000, 0, 1), (2000, 4, 0.125), (2000, 20, 0)])
def test_the_p_value_is_the_exact_one_when_few_users_differ(users, worse, exact):
    base = pl.DataFrame({"user_id": range(users), "total": 0.5, "count": 1})
    changed = base.with_columns(total=0.5 - 0.001 * (pl.col("user_id") < worse))
    assert paired_difference(changed, base, EvaluateSettings()).p_value == pytest.approx(exact, abs=0.03)

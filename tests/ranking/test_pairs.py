import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from cup.ranking.pairs import Lookup, rows_of

IDS = st.text("0a Zé😀", max_size=3)


@given(among=st.lists(IDS, unique=True), asked=st.lists(IDS | st.none()), in_order=st.booleans())
def test_both_ways_of_finding_ids_agree_with_a_list(among, asked, in_order):
    among = sorted(among) if in_order else among
    expected = [among.index(name) if name in among else -1 for name in asked]
    among, asked = pl.Series(among, dtype=pl.String), pl.Series(asked, dtype=pl.String)
    assert Lookup(among)(asked).tolist() == rows_of(asked, among).tolist() == expected

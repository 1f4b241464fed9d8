import numpy as np
import polars as pl
from hypothesis import given
from hypothesis import strategies as st
from rank_bm25 import BM25Okapi

from cup.ranking.bm25 import SearchIndex
from cup.ranking.pairs import incidence

WORDS = ["ice", "fjord", "dragon", "bread", "the", "orbit", "île", "1845"]
texts = st.lists(st.sampled_from(WORDS), min_size=1, max_size=8)


@given(documents=st.lists(texts, min_size=1, max_size=12), query=texts)
def test_scores_are_bm25okapis_and_a_match_is_a_shared_word(documents, query):
    index = SearchIndex.build(pl.Series([", ".join(words).title() for words in documents]))
    (found,) = index.scores(pl.Series([" ".join([*query, "unheard"])]))
    shares_a_word = np.array([bool(set(words) & set(query)) for words in documents])
    assert (np.isfinite(found) == shares_a_word).all()
    np.testing.assert_allclose(np.where(shares_a_word, found, 0), BM25Okapi(documents).get_scores(query), atol=1e-5)


def test_a_shortlist_is_the_best_matches_that_are_not_banned(tmp_path):
    documents = ["ice ice ice", "ice ice fjord", "ice fjord fjord", *["bread"] * 6]
    SearchIndex.build(pl.Series(documents)).save(tmp_path)
    banned = incidence(np.array([0]), np.array([0]), (3, len(documents)))
    queries, found = SearchIndex.load(tmp_path.joinpath).shortlists(pl.Series(["ice", "ice", "unheard"]), banned, 2)
    assert list(zip(queries, found, strict=True)) == [(0, 1), (0, 2), (1, 0), (1, 1)]


def test_a_query_scores_the_same_alone_as_in_a_batch():
    documents = pl.Series([f"word{n} word{n // 2} ice" for n in range(200)])
    index, queries = SearchIndex.build(documents), pl.Series(["word7 word7 zzz aaa", "", None, *documents])
    alone = np.vstack([index.scores(queries.slice(row, 1)) for row in range(5)])
    np.testing.assert_array_equal(alone, index.scores(queries)[:5])
    assert np.isfinite(alone[0]).nonzero()[0].tolist() == [7, 14, 15]

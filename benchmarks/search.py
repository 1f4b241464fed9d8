"""BM25 search beside rank-bm25 and bm25s, on 20,000 synthetic items. Every time starts from the queries' text.

python -m benchmarks.search [ITEMS]
"""

import re
import sys
from functools import partial
from operator import attrgetter

import bm25s
import numpy as np
import polars as pl
from rank_bm25 import BM25Okapi

from benchmarks.generated import shop
from benchmarks.measure import report, timed
from cup.ranking.bm25 import SHORTLIST, SearchIndex, documents_of, queries_of
from cup.ranking.vectors import Matrix
from cup.threads import thread_count

BATCH, SINGLE = 1000, 5


def words_of(text):
    return re.findall(r"\w+", text.lower())


def each(work, queries, repeats=1):
    return timed(lambda: [work(query) for query in queries], repeats) * (1 / len(queries))


def main(size=20_000):
    _, items = shop(1, size, 1)
    documents = documents_of(items)
    index, okapi, rival = SearchIndex.build(documents), BM25Okapi(list(map(words_of, documents))), bm25s.BM25()

    def index_rival():
        rival.index(list(map(words_of, documents)), show_progress=False)

    def ours(queries):
        return index.shortlists(queries, Matrix((len(queries), size), dtype=np.float32))

    def theirs(queries, threads):
        return rival.retrieve(list(map(words_of, queries)), k=SHORTLIST, show_progress=False, n_threads=threads)

    report(f"index {size:,} items", timed(lambda: SearchIndex.build(documents)), "bm25s", timed(index_rival))
    for kind, queries in {"an item": queries_of(items).head(BATCH), "three words": items["title"].head(BATCH)}.items():
        few = queries.head(SINGLE)
        found = np.nan_to_num(index.scores(few.head(1))[0], neginf=0)
        np.testing.assert_allclose(found, okapi.get_scores(words_of(few[0])), rtol=1e-4)
        loop = each(lambda query: okapi.get_scores(words_of(query)), few)
        alone = each(lambda query: index.scores(pl.Series([query])), few, 5)
        batch = timed(partial(ours, queries), 3)
        beside = min((timed(partial(theirs, queries, n), 3) for n in (0, thread_count())), key=attrgetter("seconds"))
        report(f"all scores of one query, {kind}", alone, "rank-bm25", loop)
        report(f"top {SHORTLIST} of a query in a batch, {kind}", batch * (1 / BATCH), "rank-bm25", loop)
        report(f"top {SHORTLIST} of {BATCH:,} queries, {kind}", batch, "bm25s, with threads or without", beside)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

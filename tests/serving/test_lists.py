"""Filters, editions and search, on the default model."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

from cup import CupError
from cup.serving.errors import NotFound
from cup.serving.lists import best_items

READER = "reader-001"
BOOKS = st.lists(st.integers(1, 80).map("book-{:03}".format), max_size=40)
TAGS = st.lists(st.sampled_from(["mystery", "Nordic Noir", " fantasy", "no such tag"]), max_size=2)


@given(
    only=st.none() | BOOKS.map(lambda books: [*books, "book-002"]),
    excluded=BOOKS,
    tags=TAGS,
    excluded_tags=TAGS,
    cap=st.none() | st.integers(1, 2),
    k=st.sampled_from([1, 10, 10**12]),
    users=st.sampled_from([READER, None]),
)
def test_a_filtered_list_is_the_whole_ranking_filtered(recommender, only, excluded, tags, excluded_tags, cap, k, users):
    ranking = recommender.recommend(READER, 1000).join(recommender.items, on="item_id", maintain_order="left")
    expected, authors = [], []
    for item, own, author in ranking.select("item_id", "tags", "author").rows():
        fits = all(tag.strip().lower() in own for tag in tags) and not any(
            t.strip().lower() in own for t in excluded_tags
        )
        if fits and (only is None or item in only) and item not in excluded and authors.count(author) < (cap or 99):
            expected.append(item)
            authors.append(author)
    filters = {"only_items": only, "exclude_items": excluded, "tags": tags, "exclude_tags": excluded_tags}
    found = recommender.recommend(users, k, per_author=cap, **filters).filter(user_id=READER)
    assert found["item_id"].to_list() == expected[:k]
    assert found["rank"].to_list() == list(range(1, len(found) + 1))


def test_everything_but_what_a_user_reviewed_can_come(recommender, written):
    lists = recommender.recommend(k=1000)
    assert lists.join(written, on=["user_id", "item_id"]).is_empty()
    assert len(lists) + len(written) == len(recommender.users) * len(recommender.items)


def test_another_edition_comes_back_neither_to_its_reader_nor_twice(recommender, written):
    read = recommender.items.filter(item_id=written.filter(user_id=READER)["item_id"][0])
    extended = recommender.with_items(read.with_columns(item_id=pl.lit("paperback")))
    editions = [read["item_id"][0], "paperback"]
    assert extended.recommend(READER, only_items=editions).is_empty()
    assert extended.recommend_new(reviews=written.filter(user_id=READER), only_items=editions).is_empty()
    assert len(extended.recommend_new("anything", only_items=editions)) == 1


def test_a_cap_reaches_as_far_down_as_it_must():
    items = pl.DataFrame({"work_id": list(map(str, range(500))), "author": ["prolific"] * 498 + [None, None]})
    assert best_items(-np.arange(500, dtype=np.float32)[None], items, 3, 1)["column"].to_list() == [0, 498, 499]


def test_a_search_is_ranked_for_the_user_and_holds_matches_alone(recommender):
    found = recommender.recommend(READER, 1000, query="fantasy").join(
        recommender.items, on="item_id", maintain_order="left"
    )
    assert len(found) and found["tags"].list.contains("fantasy").all() and found["score"].is_sorted(descending=True)
    assert recommender.recommend(READER, query="zzzz").is_empty()
    alike = recommender.recommend(READER, 1000, like=found["item_id"][0])["item_id"]
    assert len(alike) and found["item_id"][0] not in alike


@pytest.mark.parametrize(
    ("ask", "error", "cause"),
    [
        (lambda r: r.recommend("nobody"), NotFound, "'nobody'"),
        (lambda r: r.recommend(READER, like="nothing"), NotFound, "'nothing'"),
        (lambda r: r.recommend(READER, 0), CupError, "at least 1"),
        (lambda r: r.recommend(READER, tags="mystery"), CupError, "takes a list"),
        (lambda r: r.recommend(READER, only_items=["1"]), CupError, "None of the items"),
        (lambda r: r.recommend_new(" "), CupError, "Give a text"),
        (lambda r: r.recommend_new(reviews=pl.DataFrame({"item_id": ["1"]})), CupError, "None of the reviews"),
        (lambda r: r.profile(READER, "chatgpt"), CupError, "cannot be used here"),
    ],
)
def test_a_mistake_names_its_cause(recommender, ask, error, cause):
    with pytest.raises(error, match=cause):
        ask(recommender)


def test_threads_get_the_answers_of_one(recommender):
    def ask(user):
        return recommender.recommend_new(reviews=recommender.profile(user).reviews, k=3, evidence=True)

    recommender.warm_up()
    users = recommender.users.head(6)
    with ThreadPoolExecutor(6) as pool:
        assert_frame_equal(pl.concat(pool.map(ask, users)), pl.concat(map(ask, users)))

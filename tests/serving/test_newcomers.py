"""Users and items that arrive after training, and evidence."""

import json

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

from cup.demo.genres import GENRES

READER = "reader-001"


def tags_of(recommender, lists):
    return lists.join(recommender.items, on="item_id", maintain_order="left")["tags"].to_list()


def test_a_known_users_reviews_give_that_users_list(recommender, written, tmp_path):
    for user in recommender.users.gather_every(12):
        written.filter(user_id=user).reverse().write_csv(file := tmp_path / "mine.csv")
        expected = recommender.recommend(user)
        assert_frame_equal(recommender.recommend_new(reviews=file), expected, abs_tol=1e-3)
        profile = recommender.profile(user)
        assert recommender.profile_of(file).text == profile.text
        assert_frame_equal(recommender.recommend_new(profile.text, profile.reviews), expected, abs_tol=1e-3)


def test_a_typed_taste_finds_its_genre(recommender):
    lists = (recommender.recommend_new(f"I love {' and '.join(genre.delights)}.", k=5) for genre in GENRES)
    hits = [tags_of(recommender, found).count(list(genre.tags)) for found, genre in zip(lists, GENRES, strict=True)]
    assert min(hits) >= 2 and np.mean(hits) >= 4


def test_editing_a_profile_moves_the_list_towards_the_edit(recommender):
    for user in recommender.users.head(5):
        before = recommender.recommend(user, 1000)
        genre = next(genre for genre in GENRES if list(genre.tags) == tags_of(recommender, before)[-1])
        after = recommender.recommend_new(", ".join(genre.delights), recommender.profile(user).reviews, 1000)
        ranks = [
            lists.filter(np.array([t == list(genre.tags) for t in tags_of(recommender, lists)]))["rank"].mean()
            for lists in (before, after)
        ]
        assert ranks[1] < ranks[0] - 5


def test_text_past_the_budget_is_cut_and_cites_nothing(recommender):
    start = "Dragons are what I like. " * 30
    lists = [recommender.recommend_new(start + end, k=3, evidence=True) for end in ("", "Murder! " * 100_000)]
    assert_frame_equal(*lists)


def test_an_added_item_scores_as_one_that_was_there_with_no_review(prefect_server, shop, written, quick, tmp_path):
    import cup

    cup.run(written.filter(pl.col("item_id") != "book-003"), shop / "items.parquet", lake=tmp_path, settings=quick)
    trained = cup.Recommender.open(tmp_path)
    twin = trained.items.filter(item_id="book-003").with_columns(item_id=pl.lit("twin"), work_id=pl.lit("twin"))
    extended = trained.with_items(pl.concat([twin, trained.items.head(2)]))
    assert len(extended.items) == len(trained.items) + 1
    scores = (extended.recommend(only_items=[item])["score"] for item in ("book-003", "twin"))
    np.testing.assert_allclose(*scores, atol=1e-3)


def test_a_new_item_reaches_its_genres_readers_and_few_others(recommender, cli, published_lake, tmp_path):
    genre = GENRES[0]
    description = f"The setting is {genre.places[0]}, where {genre.heroes[0]} {genre.plots[0]}."
    new = {"item_id": "007", "title": "Zanzibar", "tags": ", ".join(genre.tags), "description": description}
    pl.DataFrame([new]).write_csv(file := tmp_path / "new.csv")
    printed = cli("recommend", "--all-users", "--add-items", file, "--json", "--lake", published_lake).stdout
    reached = pl.DataFrame(json.loads(printed)).filter(item_id="007")["user_id"]
    firsts = recommender.recommend(k=1)
    is_fan = np.array([tags == list(genre.tags) for tags in tags_of(recommender, firsts)])
    is_reached = firsts["user_id"].is_in(reached.implode()).to_numpy()
    assert is_reached[is_fan].mean() > 0.7 > 0.3 > is_reached[~is_fan].mean()
    assert recommender.with_items(file).recommend(READER, query="zanzibar")["item_id"].to_list() == ["007"]


def test_a_goodreads_library_is_matched_and_counted(recommender, cli, published_lake, tmp_path):
    books = recommender.items.head(2)
    library = {
        "Book Id": [1, 2, 3],
        "Title": [*books["title"], "Not in this shop"],
        "Author": [*books["author"], "Nobody"],
        "ISBN": '=""',
        "ISBN13": '=""',
        "My Rating": 5,
        "My Review": "Gripping.",
        "Exclusive Shelf": "read",
    }
    pl.DataFrame(library).write_csv(file := tmp_path / "library.csv")
    done = cli("recommend", "--reviews", file, "--evidence", "--lake", published_lake)
    assert "Matched 2 of 3" in done.stderr
    assert f"liked {books['title'][0]}" in done.stdout and f"({books['item_id'][0]})" not in done.stdout


def test_removing_the_cited_evidence_costs_more_than_removing_any_other(recommender):
    compared = {"sentence": 0, "item": 0}
    for user in recommender.users.head(6):
        profile, best = recommender.profile(user), recommender.recommend(user, 1, evidence=True).row(0, named=True)

        def fall(text, reviews, best=best):
            return best["score"] - recommender.recommend_new(text, reviews, only_items=[best["item_id"]])["score"][0]

        falls = {
            "sentence": {
                text: fall(" ".join(profile.pieces.filter(pl.col("text") != text)["text"]), profile.reviews)
                for text in profile.pieces["text"]
            },
            "item": {
                title: fall(profile.text, profile.reviews.filter(pl.col("title") != title))
                for title in profile.reviews.filter("liked")["title"]
            },
        }
        # Removing a sentence is an edit, and edits are multiplied.
        gain = 1 / json.loads(recommender.bundle.path("model.json").read_text())["choices"]["profile_weight"]
        falls["sentence"] = {text: value / gain for text, value in falls["sentence"].items()}
        for kind, measured in falls.items():
            cited = {clue["text"]: clue["effect"] for clue in best["evidence"] if clue["kind"] == kind}
            assert cited == pytest.approx({text: measured[text] for text in cited}, abs=1e-3)
            if cited and (others := measured.keys() - cited.keys()):
                assert min(cited.values()) > max(measured[text] for text in others) - 1e-3
                compared[kind] += 1
    assert min(compared.values()) >= 2


def test_typed_keyphrases_are_cited_one_by_one(recommender):
    phrases = ["dragons", "wizards", "a quiet weekend", "swords"]
    (evidence,) = recommender.recommend_new(", ".join(phrases), k=1, evidence=True)["evidence"].to_list()
    assert evidence and {clue["text"] for clue in evidence} <= set(phrases)

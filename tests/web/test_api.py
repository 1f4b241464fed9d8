import gzip
import json

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cup.profiles.build import LIGHT_METHODS
from cup.web import messages
from cup.web.highlights import marked_parts

USER = "reader-002"
REVIEWS = [
    {"item_id": "book-001", "rating": 5, "text": "The dragons and their riders were wonderful company."},
    {"item_id": "book-030", "rating": 1, "text": "The detective bored me from the first page on."},
]


def assert_same(response, frame):
    assert response.status_code == 200, response.text
    items = response.json()["items"]
    assert items
    assert [(item["item_id"], item["title"], item["rank"]) for item in items] == frame[
        "item_id", "title", "rank"
    ].rows()
    assert [item["score"] for item in items] == pytest.approx(frame["score"].to_list(), abs=1e-4)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"k": 3},
        {"like": "book-014"},
        {"query": "setting"},
        {"only_items": ["book-003", "book-040", "book-050"]},
        {"exclude_items": [f"book-{number:03}" for number in range(1, 60)]},
        {"tags": ["fantasy"]},
        {"exclude_tags": ["fantasy", "mystery"], "per_author": 1, "k": 30},
    ],
)
def test_get_and_post_give_the_recommenders_list(api, recommender, options):
    expected = recommender.recommend(USER, **options)
    assert_same(api.get("/api/recommendations", params={"user": USER, **options}), expected)
    assert_same(api.post("/api/recommendations", json={"user": USER, **options}), expected)


def test_an_item_comes_with_its_own_details_and_evidence(api, recommender, explained_user):
    items = api.get("/api/recommendations", params={"user": explained_user, "evidence": True}).json()["items"]
    expected = recommender.recommend(explained_user, evidence=True).join(
        recommender.items, on="item_id", maintain_order="left"
    )
    assert any(item["evidence"] for item in items)
    for item, row in zip(items, expected.to_dicts(), strict=True):
        assert all(item[name] == row[name] for name in ("author", "tags", "description"))
        assert [clue["text"] for clue in item["evidence"]] == [clue["text"] for clue in row["evidence"]]


def test_text_reviews_and_an_edited_profile_give_the_recommenders_lists(api, recommender):
    text = "I like dragons and old magic."
    for body, expected in [
        ({"text": text}, recommender.recommend_new(text)),
        ({"reviews": REVIEWS}, recommender.recommend_new(reviews=pl.DataFrame(REVIEWS))),
        ({"text": text, "reviews": REVIEWS}, recommender.recommend_new(text, pl.DataFrame(REVIEWS))),
        ({"text": text, "user": USER}, recommender.recommend_new(text, recommender.profile(USER).reviews)),
    ]:
        assert_same(api.post("/api/recommendations", json=body), expected)


def test_a_typed_profile_is_counted_as_a_stored_one_is(api):
    profile = api.get("/api/profile", params={"user": USER}).json()
    assert api.post("/api/recommendations", json={"text": profile["text"]}).json()["tokens"] == profile["tokens"]


def test_liked_overrules_the_rating_and_a_review_with_neither_is_a_like(api):
    given = [
        {"rating": 5},
        {"rating": 2},
        {"rating": 5, "liked": False},
        {"rating": 2, "liked": True},
        {"liked": False},
        {},
    ]
    reviews = [{"item_id": f" book-{number:03}", **fields} for number, fields in enumerate(given, 1)]
    found = api.post("/api/profile", json={"reviews": reviews}).json()["reviews"]
    assert [review["liked"] for review in found] == [True, False, False, True, False, True]


@pytest.mark.parametrize("path", ["recommendations", "profile"])
def test_reviews_of_unknown_items_are_named(api, path):
    reviews = [{"item_id": "aaa"}, *REVIEWS, {"item_id": "zzz"}]
    assert api.post(f"/api/{path}", json={"reviews": reviews}).json()["unknown_items"] == ["aaa", "zzz"]


@pytest.mark.parametrize("method", LIGHT_METHODS)
def test_a_profile_marks_its_pieces_in_the_reviews(api, recommender, method):
    profile = api.get("/api/profile", params={"user": USER, "method": method}).json()
    assert profile["text"] == recommender.profile(USER, method).text
    for review in profile["reviews"]:
        assert "".join(part["text"] for part in review["parts"]) == review["text"]
        own = [p["text"] for p in profile["pieces"] if (p["item_id"], p["source"]) == (review["item_id"], "review")]
        assert {part["text"].lower() for part in review["parts"] if part["chosen"]} == {text.lower() for text in own}


@given(st.text("ab .\n(\\*É"), st.lists(st.tuples(st.integers(0, 9), st.integers(1, 9))))
def test_marking_loses_no_text_and_finds_a_piece(review, spans):
    pieces = [review[start : start + length] for start, length in spans]
    parts = marked_parts(review, pieces)
    assert "".join(text for text, _ in parts) == review
    assert any(chosen for _, chosen in parts) == any(piece.strip() for piece in pieces)


def test_a_phrase_is_marked_as_a_whole_word():
    assert marked_parts("Start with Art.", ["art"]) == [("Start with ", False), ("Art", True), (".", False)]


def test_titles_are_found_whatever_the_case_accents_and_order(api, recommender):
    book = recommender.items.row(17, named=True)
    _, adjective, noun, *_ = book["title"].split()
    for typed in (book["title"], f"{noun.upper()}, {adjective[:4]}", f"thé {adjective} {noun[:-1]}"):
        assert book["item_id"] in [
            item["item_id"] for item in api.get("/api/titles", params={"q": typed}).json()["items"]
        ]
    assert api.get("/api/titles", params={"q": book["title"]}).json()["items"][0]["item_id"] == book["item_id"]
    for typed in ("zzzz", ".*"):
        assert api.get("/api/titles", params={"q": typed}).json()["items"] == []


def test_users_are_found_by_part_of_their_id_or_at_random(api, recommender):
    assert api.get("/api/users", params={"q": "DER-01", "limit": 3}).json()["users"] == [f"reader-01{n}" for n in "012"]
    drawn = api.get("/api/users", params={"limit": 20}).json()["users"]
    assert len(set(drawn) & set(recommender.users)) == 20


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_goodreads_export_gives_reviews_that_can_be_posted(api, recommender, goodreads_export, tmp_path, encoding):
    (path := tmp_path / "export.csv").write_bytes(goodreads_export.encode(encoding))
    found = api.post("/api/reviews", content=path.read_bytes()).json()
    assert (found["read"], found["matched"]) == (3, 2)
    reviews = [{name: value for name, value in review.items() if name != "title"} for review in found["reviews"]]
    assert_same(api.post("/api/recommendations", json={"reviews": reviews}), recommender.recommend_new(reviews=path))


@pytest.mark.parametrize(
    ("request_", "status", "cause"),
    [
        ("recommendations", 422, "user"),
        ("recommendations?user=nobody", 404, "'nobody'"),
        ("profile?user=nobody", 404, "'nobody'"),
        (f"profile?user={USER}&method=chatgpt", 400, "weighted-phrases"),
        (f"recommendations?user={USER}&like=nothing", 404, "'nothing'"),
        (f"recommendations?user={USER}&like=book-001&query=a", 400, "not both"),
        (f"recommendations?user={USER}&k=0", 422, "k:"),
        (f"recommendations?user={USER}&k=ten", 422, "integer"),
        (f"recommendations?user={USER}&k=1001", 422, "1000"),
        (f"recommendations?user={USER}&k=101&evidence=true", 422, "at most 100"),
        (f"recommendations?user={USER}&tag=fantasy", 422, "tag: there is no such parameter"),
        (f"recommendations?user={USER}&only_items=1", 400, "None of the items"),
        (("recommendations", {}), 400, "text"),
        (("recommendations", []), 422, "body"),
        (("recommendations", {"user": USER, "reviews": REVIEWS}), 422, "not both"),
        (("recommendations", {"reviews": "reviews.csv"}), 422, "reviews"),
        (("recommendations", {"reviews": [{"item_id": "nothing"}]}), 400, "known item"),
        (("recommendations", {"reviews": [{"item_id": "book-001", "rating": 9}]}), 400, "1 to 5"),
        (("recommendations", {"reviews": [{"item_id": "book-001", "rating": float("nan")}]}), 422, "reviews.0.rating"),
        (("recommendations", {"text": "a" * (messages.MAX_TEXT + 1)}), 422, "100000"),
        (("recommendations", {"text": "\ud800"}), 422, "text"),
        (("recommendations", {"\ud800": 1}), 422, "unicode"),
        (("recommendations", b'{"text": '), 422, "not JSON"),
        (("profile", {"reviews": []}), 422, "reviews"),
        (("reviews", b""), 400, "empty"),
        (("reviews", b"colour,size\nred,4\n"), 400, "item"),
        (("reviews", gzip.compress(b"item_id\nbook-001\n")), 400, "compressed"),
    ],
)
def test_a_bad_request_is_told_the_cause(api, request_, status, cause):
    if isinstance(request_, str):
        response = api.get(f"/api/{request_}")
    else:
        path, body = request_
        content = body if isinstance(body, bytes) else json.dumps(body)
        response = api.post(f"/api/{path}", content=content, headers={"content-type": "application/json"})
    assert response.status_code == status, response.text
    assert cause in response.json()["detail"]
    assert len(response.json()["detail"]) < 400
    assert "--set" not in response.json()["detail"]


def test_json_sent_as_a_form_is_told_which_header_it_needs(api):
    response = api.post("/api/recommendations", content='{"text": "a"}', headers={"content-type": "text/plain"})
    assert (response.status_code, "application/json" in response.json()["detail"]) == (415, True)


@settings(max_examples=15)
@given(st.text(max_size=30))
def test_no_text_makes_the_server_fail(api, text):
    responses = [
        api.get("/api/titles", params={"q": text}),
        api.get("/api/users", params={"q": text}),
        api.get("/api/recommendations", params={"user": USER, "query": text, "exclude_tags": text}),
        api.post("/api/recommendations", json={"text": text, "evidence": True, "k": 1}),
        api.post("/api/profile", json={"reviews": [{"item_id": "book-001", "text": text}]}),
        api.post("/api/reviews", content=text),
    ]
    assert all(response.status_code < 500 for response in responses)


def test_the_openapi_description_has_the_parameters_and_their_limits(api):
    paths = api.get("/openapi.json").json()["paths"]
    assert {f"/api/{name}" for name in ("recommendations", "profile", "titles", "health")} <= set(paths)
    parameters = {entry["name"]: entry["schema"] for entry in paths["/api/recommendations"]["get"]["parameters"]}
    assert parameters["k"]["maximum"] == messages.MAX_K
    assert {"user", "like", "query", "tags"} <= set(parameters)

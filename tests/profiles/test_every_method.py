"""What every profile method must do."""

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from cup.lake.lake import Lake
from cup.profiles.build import METHODS, PROFILES, build_profiles
from cup.profiles.workshop import Workshop
from cup.settings.profiles import ProfileSettings

pytestmark = pytest.mark.parametrize("name", METHODS)


@pytest.fixture(scope="module")
def reviews(reviews_of):
    return reviews_of(
        ("ann", "ice", 5, "Scurvy and frostbite haunt the stranded sailors. Their sledge journey is harrowing."),
        ("ann", "loaf", 4, "The chapter on rye sourdough is superb. My baguettes finally have a crackling crust."),
        ("ann", "orbit", 1, "Tedious zeppelins everywhere, and the zeppelins never land."),
        ("bob", "orbit", 5, "Orbital mechanics done properly, with a claustrophobic station. [SEP] 宇宙 🚀 naïve!"),
        ("bob", "bare", 4, "A melancholy novella about lighthouse keepers."),
        ("mute", "ice", 4, ""),
        ("mute", "loaf", 5, " \n"),
        ("sour", "ice", 2, "Zeppelins would have improved it."),
    )


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    return Lake(tmp_path_factory.mktemp("cache"))


@pytest.fixture
def build(name, reviews, items, tokenizer, models, cache):
    def built(reviews=reviews, workshop=None, **changes):
        settings = ProfileSettings(method=name, **models, **changes)
        return build_profiles(reviews, items, settings, tokenizer, workshop or Workshop(cache))

    return built


def pieces_of(profiles):
    return profiles.select("user_id", "pieces").explode("pieces").unnest("pieces").drop_nulls("text")


@pytest.mark.parametrize(("budget", "chunks"), [(8, 1), (16, 3), (128, 1)])
def test_every_user_has_a_profile_that_fits_the_budget(build, tokenizer, budget, chunks):
    profiles = build(budget=budget, chunks=chunks)
    assert profiles.schema == PROFILES
    assert profiles.filter(chunk=0)["user_id"].to_list() == ["ann", "bob", "mute", "sour"]
    assert profiles["chunk"].max() < chunks
    assert profiles["tokens"].to_list() == [len(tokenizer.encode(text)) for text in profiles["text"]]
    assert profiles["tokens"].max() <= budget
    assert "" not in profiles.remove(user_id="sour")["text"]


def test_the_pieces_are_the_text_and_say_where_they_came_from(name, build, reviews):
    profiles, method = build().filter(pl.col("user_id") < "mute"), METHODS[name]
    for text, pieces in profiles.select("text", "pieces").rows():
        assert method.separator.join(piece["text"] for piece in pieces) == text
    for user, text, item, source in pieces_of(profiles).rows():
        assert source == method.source
        origin = reviews.filter("liked", user_id=user, item_id=item) if item else None
        assert method.remote if origin is None else len(origin) == 1
        assert source != "review" or text.lower() in origin["text"].item().lower()


def test_a_dislike_is_never_drawn_on(build):
    profiles = build(item_share=0.5)
    assert not profiles["text"].str.contains("(?i)zeppelin").any()
    assert "Far Orbit" not in profiles.filter(user_id="ann")["text"].item()
    assert profiles.filter(user_id="sour").select("text", "pieces").rows() == [("", [])]


def test_a_user_with_no_text_gets_titles_and_tags_best_rated_first(build):
    profiles = build().filter(user_id="mute")
    assert profiles["text"].item() == "Daily Loaf. cooking. The Long Ice. history, polar."
    assert pieces_of(profiles).select("item_id", "source").rows() == [("loaf", "item"), ("ice", "item")]


def test_a_share_of_the_budget_can_go_to_items(name, build):
    pieces = pieces_of(build(budget=42, item_share=0.25).filter(user_id="ann"))
    assert pieces.row(0)[1:] == ("The Long Ice. history, polar.", "ice", "item")
    assert pieces["source"][1] == METHODS[name].source
    assert pieces["text"].is_unique().all()


def test_a_profile_depends_on_its_own_user_alone(build, reviews):
    alone = build(reviews.filter(user_id="ann").reverse(), Workshop())
    assert_frame_equal(alone, build().filter(user_id="ann"))


def test_no_reviews_or_no_likes_are_no_error(build, reviews):
    assert_frame_equal(build(reviews.clear()), PROFILES.to_frame())
    assert build(reviews.filter(user_id="sour"))["text"].to_list() == [""]
    assert len(build(reviews.filter(user_id="mute"))["pieces"][0]) == 2


def test_nothing_is_paid_for_twice(name, build, tmp_path):
    first, second = Workshop(Lake(tmp_path)), Workshop(Lake(tmp_path))
    assert_frame_equal(build(workshop=first), build(workshop=second))
    assert bool(first.spent) == bool(METHODS[name].models or METHODS[name].remote)
    assert (first.spent["llm_tokens"] > 0) == (METHODS[name].source == "generated")
    assert not second.spent
    assert set(second.rests_on["user_id"]) == ({"ann", "bob"} if first.spent else set())


def test_reviews_leave_the_machine_only_for_the_chat_method(name, build, chat):
    build()
    assert bool(chat.requests) == (name == "chatgpt")

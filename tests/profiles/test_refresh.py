"""Shards, reuse between runs, and what stays in the lake."""

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from polars.testing import assert_frame_equal

import cup
from cup.demo.generate import synthetic_bookshop
from cup.lake.lake import Lake
from cup.lake.manifest import Recipe
from cup.pipeline.cleanup import collect_garbage
from cup.profiles import shards
from cup.profiles.build import build_profiles
from cup.profiles.refresh import refresh_profiles
from cup.profiles.workshop import Workshop
from cup.settings.profiles import ProfileSettings

USER, ITEM = pl.col("user_id") == "reader-003", pl.col("item_id") == "book-001"


@pytest.fixture(scope="module")
def tables():
    reviews, items = synthetic_bookshop(readers=40, books_per_genre=4)
    return reviews.with_columns(liked=pl.col("rating") >= 4).sort("user_id", "item_id"), items


@pytest.fixture(scope="module")
def refresh(tokenizer):
    def artifact(lake, reviews, items, force=False, **changes):
        chosen = ProfileSettings(**changes)
        recipe = Recipe(
            stage="profiles", version=1, settings=changes, inputs={"all": str(reviews.rows() + items.rows())}
        )

        def build(parts):
            return [part.build(chosen, tokenizer, Workshop(lake)) for part in parts]

        def write(out):
            refresh_profiles(lake, recipe, reviews, items, chosen, build, out)

        return lake.produce(recipe, "profiles", write, force).artifact

    return artifact


def test_shards_hold_whole_users_and_give_the_same_table(tables, refresh, tokenizer, tmp_path, monkeypatch):
    monkeypatch.setattr(shards, "SHARD_BYTES", 10_000)
    parts = shards.shards_of(*tables, ProfileSettings())
    assert len(parts) > 3
    assert sum(part.reviews["user_id"].n_unique() for part in parts) == 40
    assert len(shards.shards_of(*tables, ProfileSettings(method="chatgpt"))) == 1
    made = refresh(Lake(tmp_path), *tables)
    assert_frame_equal(Lake(tmp_path).table(made, "profiles"), build_profiles(*tables, ProfileSettings(), tokenizer))


def test_threads_give_the_same_table(tables, tokenizer, monkeypatch):
    monkeypatch.setattr(shards, "LEAST_THREAD_BYTES", 1)
    monkeypatch.setattr(pl, "thread_pool_size", lambda: 3)
    made = shards.Shard(*tables).build(ProfileSettings(), tokenizer, Workshop())
    assert_frame_equal(made.profiles, build_profiles(*tables, ProfileSettings(), tokenizer))


def test_a_model_s_shards_grow_rather_than_multiply(tables, monkeypatch):
    monkeypatch.setattr(shards, "MODEL_SHARD_BYTES", 1)
    monkeypatch.setattr(shards, "MOST_MODEL_SHARDS", 4)
    assert len(shards.shards_of(*tables, ProfileSettings(method="t5-keywords"))) == 4


def where(rows, column, value):
    return pl.when(rows).then(value).otherwise(column).alias(column)


EDITS = {
    "text": lambda r, i: (r.with_columns(where(USER, "text", pl.lit("Quite new words here."))), i),
    "rating": lambda r, i: (r.with_columns(where(USER, "rating", 9 - pl.col("rating"))), i),
    "like": lambda r, i: (r.with_columns(where(USER, "liked", ~pl.col("liked"))), i),
    "gone": lambda r, i: (r.remove(user_id="reader-005"), i),
    "new": lambda r, i: (r.with_columns(pl.col("user_id").replace("reader-007", "reader-007b")), i),
    "title": lambda r, i: (r, i.with_columns(where(ITEM, "title", pl.lit("Renamed")))),
    "tags": lambda r, i: (r, i.with_columns(where(ITEM, "tags", pl.col("tags").list.reverse()))),
}


@settings(max_examples=12)
@given(nights=st.lists(st.sampled_from(list(EDITS)), min_size=1, max_size=2, unique=True))
def test_any_run_of_edits_gives_the_bytes_of_a_cold_build(tables, refresh, tmp_path_factory, nights):
    warm, cold = (Lake(tmp_path_factory.mktemp("lake")) for _ in range(2))
    refresh(warm, *tables, item_share=0.3)
    for night in nights:
        tables = EDITS[night](*tables)
        made = refresh(warm, *tables, item_share=0.3)
        assert made.details["users_built"] < 20
    assert made.content_hash == refresh(cold, *tables, item_share=0.3).content_hash


@pytest.mark.parametrize(("edit", "built"), [("text", 1), ("rating", 1), ("like", 1), ("gone", 0), ("new", 1)])
def test_only_changed_users_are_built_again(tables, refresh, tmp_path, edit, built):
    assert refresh(Lake(tmp_path), *tables).details["users_built"] == 40
    assert refresh(Lake(tmp_path), *EDITS[edit](*tables)).details["users_built"] == built


def test_nothing_is_reused_when_forced_or_from_other_settings_or_damaged_files(tables, refresh, tmp_path):
    lake = Lake(tmp_path)
    refresh(lake, *tables)
    assert refresh(lake, *tables, budget=32).details["users_built"] == 40
    forced = refresh(lake, *tables, force=True)
    assert forced.details["users_built"] == 40
    lake.path(forced, "profiles.parquet").write_bytes(b"damaged")
    assert refresh(lake, *EDITS["text"](*tables)).details["users_built"] == 40


def test_a_refused_user_is_not_taken_for_done(tables, refresh, chat, tmp_path):
    changes = {"method": "chatgpt", "chat_url": chat.url, "chat_requests_per_minute": 60_000}
    chat.script = [chat.completion(None)]
    refresh(Lake(tmp_path), *tables, **changes)
    asked = len(chat.requests)
    made = refresh(Lake(tmp_path), tables[0], tables[1].with_columns(isbn=pl.lit("1")), **changes)
    assert (made.details["users_built"], made.details["llm_tokens"], len(chat.requests)) == (1, 50, asked + 1)


def test_gc_keeps_reused_users_replies_and_drops_a_removed_users(prefect_server, tables, quick, chat, tmp_path):
    changes = {"method": "chatgpt", "chat_url": chat.url, "chat_requests_per_minute": 60_000}
    chosen = quick | {"compute.warm_runs": 0} | {f"profiles.{name}": value for name, value in changes.items()}
    lake, reviews, items = Lake(tmp_path), tables[0].drop("liked"), tables[1]

    def holding(word):
        files = [lake.path(made, name) for made in lake.manifests() for name in made.files]
        read = (str(pl.read_parquet(f).rows()).encode() if f.suffix == ".parquet" else f.read_bytes() for f in files)
        return sum(word in content for content in read)

    cup.run(reviews.with_columns(where(USER, "text", pl.lit("Zeppelins!"))), items, lake=tmp_path, settings=chosen)
    assert holding(b"Zeppelins")
    asked = len(chat.requests)
    night = cup.run(reviews.remove(USER), items, lake=tmp_path, settings=chosen, publish_anyway=True)
    assert night.artifacts["refit-profiles"].details["users_built"] == 0
    collect_garbage(lake, keep=1, apply=True)
    assert not holding(b"Zeppelins")
    forced = cup.run(lake=tmp_path, only="profiles", force=True)
    assert (forced.artifacts["refit-profiles"].details["users_built"], len(chat.requests)) == (39, asked)

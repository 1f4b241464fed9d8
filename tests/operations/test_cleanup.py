from datetime import timedelta

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import cup
from cup.hashing import hash_text
from cup.lake.lake import Lake
from cup.lake.lease import lease, running
from cup.lake.manifest import Recipe
from cup.lake.published import roll_back
from cup.lake.text_cache import TextCache, cite
from cup.pipeline import cleanup
from cup.pipeline.cleanup import LakeInUse, collect_garbage


def everything_stored(store):
    texts = []
    for artifact in store.manifests():
        for name in artifact.files:
            if name.endswith(".parquet"):
                strings = store.table(artifact, name.removesuffix(".parquet")).select(pl.selectors.string())
                texts += [text for column in strings for text in column.drop_nulls().unique()]
    return "\n".join(texts)


def test_a_dry_run_is_the_default_and_says_what_would_go(lake, cli):
    assert "nothing to remove" in cli("gc", "--lake", lake).stdout
    cup.run(lake=lake, settings={"train.seed": 1}, publish_anyway=True)
    before = Lake(lake).storage.sizes("")
    assert "publish" in cli("gc", "--keep", 1, "--lake", lake).stdout
    assert Lake(lake).storage.sizes("") == before


@pytest.mark.parametrize("back_end", ["disk", "s3"])
def test_a_removed_user_ends_up_gone_and_the_rest_stays_fresh(
    prefect_server, request, back_end, tables, quick, lists, tmp_path
):
    store, (reviews, items) = Lake(tmp_path if back_end == "disk" else request.getfixturevalue("s3")()), tables
    cup.run(reviews, items, lake=store.location, settings=quick)
    traces = ["reader-007", hash_text(cup.Recommender.open(store.location).profile("reader-007").text)]
    cup.run(
        reviews.filter(pl.col("user_id") != "reader-007"),
        items,
        lake=store.location,
        settings=quick,
        publish_anyway=True,
    )
    expected = lists(store.location)

    collect_garbage(store, keep=2, apply=True)
    assert "reader-007" in everything_stored(store)
    assert store.find(roll_back(store, 1).publication.model)
    roll_back(store, 2)

    size = sum(store.storage.sizes("data").values())
    freed = collect_garbage(store, keep=1, apply=True).freed.total()
    assert size - sum(store.storage.sizes("data").values()) == pytest.approx(freed, rel=0.01)
    assert not [trace for trace in traces if trace in everything_stored(store)]
    assert {made.folder for made in store.manifests()} == set(store.storage.folders("data"))
    assert cup.run(lake=store.location).built == []
    assert_frame_equal(lists(store.location), expected)
    with pytest.raises(cup.CupError, match="cleaned up"):
        roll_back(store, 1)


def test_a_dead_attempt_goes_and_somebody_elses_folder_stays(lake):
    dead, foreign = lake / "data" / f"train-{'0' * 32}", lake / "data" / "my-notes"
    for folder in (dead, foreign):
        folder.mkdir()
        (folder / "file").write_text("half")
    collect_garbage(Lake(lake), apply=True)
    assert (dead.exists(), foreign.exists()) == (False, True)


def test_an_unfinished_run_keeps_the_text_work_that_it_will_need(lake):
    shards = Lake(lake).manifests("cache/")
    cup.run(lake=lake, only="split", settings={"split.seed": 9})
    collect_garbage(Lake(lake), keep=1, apply=True)
    assert Lake(lake).manifests("cache/") == shards


def test_nothing_is_touched_during_a_run(lake):
    with running(Lake(lake).storage), pytest.raises(LakeInUse):
        collect_garbage(Lake(lake), apply=True)


def test_paid_replies_of_an_unfinished_stage_wait_for_its_next_attempt(lake, monkeypatch):
    replies = TextCache(store := Lake(lake), "replies", {})
    replies.store([("a review", b"its reply")])
    collect_garbage(store, keep=1, apply=True)
    assert replies.missing(["a review"]) == []
    monkeypatch.setattr(cleanup, "UNFINISHED_WORK", timedelta(0))
    collect_garbage(store, keep=1, apply=True)
    assert replies.missing(["a review"]) == ["a review"]


def test_repacking_takes_room_for_one_shard_at_a_time(lake, monkeypatch):
    store, texts = Lake(lake), [str(number) for number in range(200)]
    monkeypatch.setattr(cleanup, "SHARD_BYTES", 10_000)
    for start in range(0, len(texts), 10):
        TextCache(store, "notes", {}).store((text, text.encode().ljust(1000)) for text in texts[start : start + 10])
    wanted = [text for text in texts if not text.endswith("0")]

    def citing(attempt):
        (cache := TextCache(store, "notes", {})).lookup(wanted)
        cite([cache], attempt)

    kept = store.produce(Recipe(stage="citing", version=1), "citing", citing).artifact
    monkeypatch.setattr(cleanup, "latest_comparison", lambda _: kept)
    sizes, remove = [], store.remove

    def measured_remove(shard):
        assert store.find(kept.ref)
        sizes.append(sum(file.stat().st_size for file in lake.glob("data/notes-*/values.bin")))
        remove(shard)

    monkeypatch.setattr(store, "remove", measured_remove)
    collect_garbage(store, apply=True)
    assert max(sizes) <= 210_000
    assert TextCache(store, "notes", {}).missing(texts) == sorted(set(texts) - set(wanted))


def test_two_clean_ups_do_not_run_at_once(lake):
    with lease(Lake(lake).storage, "gc"), pytest.raises(LakeInUse, match="Another"):
        collect_garbage(Lake(lake), apply=True)

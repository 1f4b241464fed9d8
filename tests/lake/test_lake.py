import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import polars as pl
import pytest

from cup.errors import CupError
from cup.lake.lake import Lake
from cup.lake.log import Log
from cup.lake.manifest import Recipe, Ref

RECIPE = Recipe(stage="numbers", version=1, settings={"size": 3})


def numbers(*values):
    return lambda attempt: attempt.write("table", pl.DataFrame({"n": values}))


def from_another_machine(store):
    if store.storage.remote:
        shutil.rmtree(store.storage.root)
    return Lake(store.location)


def test_an_artifact_is_built_once_and_read_anywhere(store):
    first = store.produce(RECIPE, "numbers", numbers(1, 2, 3))
    elsewhere = from_another_machine(store)
    second = elsewhere.produce(RECIPE, "numbers", numbers(9))
    assert (first.reused, second.reused) == (False, True)
    assert second.artifact.files["table.parquet"].rows == 3
    assert elsewhere.table(second.artifact, "table")["n"].to_list() == [1, 2, 3]


@pytest.mark.parametrize(
    "change", [{"version": 2}, {"settings": {"size": 4}}, {"inputs": {"a": "b"}}, {"models": {"a": "b"}}]
)
def test_each_ingredient_changes_the_key_and_is_named_as_the_reason(change):
    changed = RECIPE.model_copy(update=change)
    assert changed.key != RECIPE.key
    assert len(changed.changes_since(RECIPE)) == 1


def test_a_failed_attempt_leaves_nothing(store):
    def fail(attempt):
        numbers(1)(attempt)
        raise RuntimeError

    with pytest.raises(RuntimeError):
        store.produce(RECIPE, "numbers", fail)
    assert store.storage.names("") == []
    assert not store.storage.root.exists()


@pytest.mark.parametrize("harm", ["flip", "delete", "manifest"])
@pytest.mark.parametrize("quick", [False, True])
def test_damage_is_noticed_and_rebuilt(store, harm, quick):
    artifact = store.produce(RECIPE, "numbers", numbers(1, 2, 3)).artifact
    name = f"{artifact.folder}/table.parquet"
    content = store.storage.read(name)
    if harm == "flip":
        store.storage.replace(name, content[:20] + bytes([content[20] ^ 1]) + content[21:])
    elif harm == "delete":
        store.storage.delete(name)
    else:
        store.storage.replace(artifact.ref.name, b'{"format": 1, "rec')
    store = Lake(store.location, quick)
    assert store.find(RECIPE) is None
    rebuilt = store.produce(RECIPE, "numbers", numbers(1, 2, 3))
    assert not rebuilt.reused
    assert store.find(RECIPE) == rebuilt.artifact


def test_a_damaged_file_is_never_handed_out(store):
    artifact = store.produce(RECIPE, "numbers", numbers(1)).artifact
    store.storage.replace(f"{artifact.folder}/table.parquet", b"not Parquet")
    with pytest.raises(CupError, match=r"table\.parquet is damaged"):
        from_another_machine(store).table(artifact, "table")


def test_a_damaged_local_copy_of_a_bucket_is_fetched_again(s3):
    store = Lake(s3())
    artifact = store.produce(RECIPE, "numbers", numbers(1)).artifact
    store.path(artifact, "table.parquet").write_bytes(b"rot")
    assert store.table(artifact, "table")["n"].to_list() == [1]


def test_local_copies_go_when_the_bucket_has_lost_the_artifact(s3):
    store = Lake(s3())
    gone = store.produce(RECIPE, "numbers", numbers(1)).artifact
    kept = store.produce(Recipe(stage="other", version=1), "other", numbers(2)).artifact
    unfinished = store.storage.root / "data" / "still-being-written"
    unfinished.mkdir()
    store.storage.delete(f"{gone.folder}/table.parquet")
    store.storage.drop_stale_copies()
    assert set(store.storage.root.glob("data/*")) == {store.storage.root / kept.folder, unfinished}


def test_of_two_builders_both_get_the_winner(store):
    together = Barrier(2)

    def race(value):
        def build(attempt):
            together.wait(30)
            numbers(value)(attempt)

        return Lake(store.location).produce(RECIPE, "numbers", build).artifact

    with ThreadPoolExecutor(2) as pool:
        first, second = pool.map(race, [1, 2])
    assert first == second
    assert store.storage.folders("data") == [first.folder]


def test_a_newer_format_is_refused_rather_than_overwritten(store):
    artifact = store.produce(RECIPE, "numbers", numbers(1)).artifact
    store.storage.replace(artifact.ref.name, json.dumps({"format": 99}).encode())
    with pytest.raises(CupError, match="newer CUP"):
        store.produce(RECIPE, "numbers", numbers(1))


def test_a_log_loses_no_entry_to_a_race_and_passes_over_a_damaged_one(store):
    log = Log(store.storage, "log", Ref)
    with ThreadPoolExecutor(4) as pool:
        places = list(pool.map(log.append, [Ref(stage="s", key=str(n)) for n in range(8)]))
    assert sorted(places) == list(range(1, 9))
    assert [log.read(place).key for place in places] == [str(n) for n in range(8)]
    store.storage.replace("log/00000008.json", b"{")
    assert log.latest() == log.read(7)


@pytest.mark.parametrize(("place", "cause"), [("ftp://host/lake", "s3://"), (__file__, "is a file")])
def test_a_place_that_cannot_be_a_lake_is_refused(place, cause):
    with pytest.raises(CupError, match=cause):
        Lake(place)


def test_a_missing_bucket_gets_a_short_message(s3):
    with pytest.raises(CupError, match="Check the bucket") as caught:
        Lake("s3://no-such-bucket/lake").manifests()
    assert "\n" not in str(caught.value)

from hypothesis import given
from hypothesis import strategies as st

from cup.lake import text_cache
from cup.lake.lake import Lake
from cup.lake.text_cache import TextCache


def shouting(seen):
    def compute(texts):
        seen.extend(texts)
        return [(text, text.upper().encode()) for text in texts]

    return compute


def test_only_new_texts_are_computed_and_each_once(store):
    seen = []
    TextCache(store, "upper", {}).fetch(["a", "b", "a"], shouting(seen))
    values = TextCache(store, "upper", {}).fetch(["c", "a", ""], shouting(seen))
    assert [value.tobytes() for value in values] == [b"C", b"A", b""]
    assert seen == ["a", "b", "", "c"]
    assert TextCache(store, "upper", {"model": "another"}).missing(["a"]) == ["a"]


def test_only_a_damaged_shard_is_computed_again(store, monkeypatch):
    monkeypatch.setattr(text_cache, "SHARD_BYTES", 2)
    first, _ = TextCache(store, "upper", {}).store(shouting([])(["a", "b", "c", "d"]))
    store.storage.replace(f"{first.folder}/values.bin", b"XY")
    seen = []
    values = TextCache(store, "upper", {}).fetch(["a", "b", "c", "d"], shouting(seen))
    assert (b"".join(map(bytes, values)), seen) == (b"ABCD", ["a", "b"])


@given(batches=st.lists(st.lists(st.text(max_size=4), max_size=5), max_size=3))
def test_any_texts_come_back_with_their_own_values(tmp_path_factory, batches):
    store, seen = Lake(tmp_path_factory.mktemp("cache")), []
    for texts in batches:
        values = TextCache(store, "upper", {}).fetch(texts, shouting(seen))
        assert [value.tobytes().decode() for value in values] == [text.upper() for text in texts]
    assert len(seen) == len(set(seen))

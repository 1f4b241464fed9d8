import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest

import cup
from cup.lake.lake import Lake
from cup.lake.published import published_model, roll_back, versions
from cup.pipeline.cleanup import collect_garbage
from cup.web.live import LiveModel

LIST, PROFILE = "/api/recommendations?user=reader-002", "/api/profile?user=reader-002&method=item-tags"


def scores(answer):
    return [item["score"] for item in answer["items"]]


def test_a_damaged_new_model_leaves_the_old_one_answering(client_of, own_lake):
    lake = Lake(own_lake)
    client = client_of(live := LiveModel(lake))
    roll_back(lake)
    lake.path(published_model(lake), "item_vectors.safetensors").write_bytes(b"damaged")
    live.refresh()
    assert client.get(LIST).json()["version"] == 2
    assert "item_vectors.safetensors is damaged" in client.get("/api/model").json()["problem"]
    roll_back(lake, 2)
    live.refresh()
    assert client.get("/api/model").json()["problem"] is None


def test_a_request_survives_the_clean_up_of_the_model_that_it_began_with(client_of, own_lake):
    lake = Lake(own_lake)
    roll_back(lake)
    client = client_of(LiveModel(lake))
    roll_back(lake, 2)
    collect_garbage(lake, keep=1, apply=True)
    assert lake.find(versions(lake)[-1].publication.model) is None
    assert client.get(PROFILE).status_code == 200


def test_a_model_that_is_rebuilt_under_the_same_version_is_taken_up(own_lake):
    live = LiveModel(Lake(own_lake))
    rebuilt = cup.run(lake=own_lake, only="publish", force=True).artifacts["publish"]
    live.refresh()
    assert live.model.recommender.bundle.artifact.folder == rebuilt.folder


@pytest.mark.slow
def test_no_request_is_dropped_through_a_rollback_and_a_publish(serving, own_lake):
    expected, answers, done = {2: cup.Recommender.open(own_lake).recommend("reader-002")}, [], []
    deadline = time.monotonic() + 240

    def ask(number):
        with httpx.Client(base_url=address, timeout=120, trust_env=False) as client:
            while not done and time.monotonic() < deadline:
                answers.append(client.get(LIST).raise_for_status().json())
                if number == 0:
                    client.post("/api/recommendations", json={"text": "dragons"}).raise_for_status()
                time.sleep(0.05)

    def await_version(number):
        expected[number] = cup.Recommender.open(own_lake).recommend("reader-002")
        while not any(answer["version"] == number for answer in answers):
            assert time.monotonic() < deadline
            time.sleep(0.05)

    with serving(own_lake) as address, ThreadPoolExecutor(8) as clients:
        asking = [clients.submit(ask, number) for number in range(8)]
        try:
            await_version(2)
            await_version(roll_back(Lake(own_lake)).number)
            await_version(cup.run(lake=own_lake, settings={"train.seed": 2}, publish_anyway=True).release.version)
        finally:
            done.append(True)
        for client in asking:
            client.result()
    assert len({tuple(lists["score"]) for lists in expected.values()}) == 3
    for answer in answers:
        assert scores(answer) == pytest.approx(expected[answer["version"]]["score"].to_list(), abs=1e-4)

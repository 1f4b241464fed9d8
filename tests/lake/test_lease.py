import time
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

from cup.lake import lease


def test_a_lease_outlives_its_term_while_held_and_ends_with_its_holder(store, monkeypatch):
    monkeypatch.setattr(lease, "TERM", timedelta(seconds=0.3))
    with lease.running(store.storage):
        (name,) = store.storage.names("leases")
        first, deadline = store.storage.read(name), time.monotonic() + 30
        while store.storage.read(name) == first:
            assert time.monotonic() < deadline, "the lease was never renewed"
    assert store.storage.names("leases") == []


def test_a_dead_holders_lease_expires(store):
    for name, minutes in [("run/dead.json", -1), ("gc/alive.json", 1)]:
        expires = datetime.now(UTC) + timedelta(minutes=minutes)
        store.storage.replace(f"leases/{name}", lease.Lease(expires=expires).encode())
    assert (lease.holders(store.storage, "run"), lease.holders(store.storage, "gc")) == (False, True)
    lease.drop_expired(store.storage)
    assert store.storage.names("leases") == ["leases/gc/alive.json"]


def test_a_run_waits_for_clean_up(store, monkeypatch):
    monkeypatch.setattr(lease, "POLL_SECONDS", 0.01)
    events = []

    def run():
        with lease.running(store.storage):
            events.append("run")

    with ThreadPoolExecutor(1) as pool:
        with lease.lease(store.storage, "gc"):
            waiting = pool.submit(run)
            while not (lease.holders(store.storage, "run") or waiting.done()):
                time.sleep(0.01)
            time.sleep(0.1)
            events.append("gc")
        waiting.result(30)
    assert events == ["gc", "run"]

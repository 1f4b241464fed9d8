"""Keeps runs and clean-up apart. Runs never wait for each other, and a dead process's lease expires by itself.

Each side writes its lease before it looks for the other's, so at least one of them sees the other.
"""

import logging
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from typing import Literal

from pydantic import ValidationError

from cup.errors import CupError
from cup.lake.manifest import Record
from cup.lake.storage import Storage

Holder = Literal["run", "gc"]

TERM = timedelta(minutes=3)
RENEWALS_PER_TERM = 6
POLL_SECONDS = 1


class Lease(Record):
    expires: datetime


@contextmanager
def running(storage: Storage) -> Iterator[None]:
    """A run may come to need any artifact or cached text, so its lease covers the whole lake."""
    with lease(storage, "run"):
        if holders(storage, "gc"):
            logging.getLogger("cup").info("Waiting for `cup gc` to finish.")
            while holders(storage, "gc"):
                time.sleep(POLL_SECONDS)
        yield


@contextmanager
def lease(storage: Storage, holder: Holder) -> Iterator[None]:
    name, done = f"leases/{holder}/{uuid.uuid4().hex}.json", threading.Event()
    new_folders = [folder for folder in (storage.root / name).parents if not folder.exists()]

    def renew() -> None:
        with suppress(CupError):  # on a full disk, which is just when clean-up must work; a run cannot commit there
            storage.replace(name, Lease(expires=datetime.now(UTC) + TERM).encode())

    def keep_renewing() -> None:
        while not done.wait(TERM.total_seconds() / RENEWALS_PER_TERM):
            renew()

    renew()
    keeper = threading.Thread(target=keep_renewing, daemon=True)
    keeper.start()
    try:
        yield
    finally:
        done.set()
        keeper.join()
        with suppress(CupError, OSError):
            storage.delete(name)
            for folder in new_folders:  # a run that was refused leaves no trace
                folder.rmdir()


def holders(storage: Storage, holder: Holder) -> int:
    return sum(not _has_expired(storage, name) for name in storage.names(f"leases/{holder}"))


def drop_expired(storage: Storage) -> None:
    for name in storage.names("leases"):
        if _has_expired(storage, name):
            storage.delete(name)


def _has_expired(storage: Storage, name: str) -> bool:
    try:
        return Lease.model_validate_json(storage.read(name) or b"").expires < datetime.now(UTC)
    except ValidationError:
        return True

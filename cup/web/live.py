"""The model that is being served, and its replacement when another is published."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Self, TypeVar

from cup.errors import CupError, PassingFault
from cup.lake.lake import Lake
from cup.lake.published import Version, current_version, published_model
from cup.serving.bundle import Bundle
from cup.serving.recommender import Recommender
from cup.web.directory import Directory

POLL_SECONDS, BUCKET_POLL_SECONDS, RETRY_SECONDS = 1, 10, 30

T = TypeVar("T")
log = logging.getLogger("cup")


@dataclass(frozen=True)
class Model:
    """A request uses one from start to end, so a swap never mixes two."""

    version: Version
    recommender: Recommender
    directory: Directory

    @classmethod
    def published(cls, lake: Lake) -> Self:
        """Wholly loaded, so that no request waits for a file."""
        version, artifact = current_version(lake), published_model(lake)
        if version is None or version.publication.model != artifact.ref:  # published between the two looks
            return cls.published(lake)
        recommender = Recommender(Bundle(lake, artifact))
        recommender.warm_up()
        return cls(version, recommender, Directory(recommender))


class LiveModel:
    def __init__(self, lake: Lake) -> None:
        self._lake, self._loading = lake, threading.Lock()
        self._failed: tuple[Version | None, float] = None, 0
        self.model = Model.published(lake)
        self.problem: str | None = None

    def answer(self, ask: Callable[[Model], T], again: bool = True) -> T:
        model = self.model
        try:
            return ask(model)
        except (CupError, FileNotFoundError) as error:
            if not (damage := self._lake.damage(model.recommender.bundle.artifact)):
                raise
            # `cup gc` may have removed a model that was replaced a moment ago.
            self.refresh()
            if again and self.model is not model:
                return self.answer(ask, again=False)
            raise PassingFault(f"The model's {damage}. `cup run` rebuilds it.") from error

    def refresh(self) -> None:
        """Takes up the published model if it is another. If that fails, the old one goes on answering."""
        with self._loading:
            version = None
            try:
                version = current_version(self._lake)
                if self._is_served(version):
                    self.problem = None
                elif version != self._failed[0] or time.monotonic() > self._failed[1]:
                    self.model, self.problem = Model.published(self._lake), None
                    log.info(f"Now serving model version {self.model.version.number}.")
            except Exception as error:
                self._failed = version, time.monotonic() + RETRY_SECONDS
                problem = f"Still serving version {self.model.version.number}, as the published one failed: {error}"
                if problem != self.problem:
                    log.error(problem)
                self.problem = problem

    @contextmanager
    def watching(self) -> Iterator[None]:
        done = threading.Event()

        def watch() -> None:
            while not done.wait(BUCKET_POLL_SECONDS if self._lake.storage.remote else POLL_SECONDS):
                self.refresh()

        watcher = threading.Thread(target=watch, name="cup-watcher", daemon=True)
        watcher.start()
        try:
            yield
        finally:
            done.set()
            watcher.join()

    def _is_served(self, version: Version | None) -> bool:
        """A forced or repairing run keeps the version, and moves its files to a new folder."""
        served = self.model.recommender.bundle.artifact
        if version is None or version.number != self.model.version.number:
            return False
        artifact = self._lake.manifest(version.publication.model)
        return artifact is not None and artifact.folder == served.folder

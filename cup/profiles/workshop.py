"""What the costly methods work with: pretrained models, the lake's text cache and an account of their spending."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any

import numpy as np

from cup.errors import CupError
from cup.lake.lake import Lake
from cup.lake.manifest import Artifact
from cup.lake.text_cache import Compute, TextCache, Value
from cup.model.checkpoints import Checkpoint
from cup.settings.profiles import ProfileSettings

Locate = Callable[[str], Checkpoint]


@dataclass
class Workshop:
    """One for each stage, however many calls it makes: the spending cap applies to all of them together."""

    lake: Lake | None = None
    """Without one, nothing is cached or written."""
    revisions: Mapping[str, str] = field(default_factory=dict)
    """The revisions in the stage's key, by `profiles.setting`."""
    spent: Counter[str] = field(default_factory=Counter)
    """Work that the cache did not save, for the manifest."""
    used: dict[str, Artifact] = field(default_factory=dict)
    """The shards of cached text that the profiles were made from, by key."""

    def checkpoint(self, settings: ProfileSettings, setting: str, locate: Locate) -> Checkpoint:
        name = getattr(settings, setting)
        checkpoint = locate(name) if self.lake else _located(locate, name)
        self.check(setting, checkpoint.revision)
        return checkpoint

    def check(self, setting: str, revision: str) -> None:
        if self.revisions.get(f"profiles.{setting}", revision) != revision:
            raise CupError(f"The files of profiles.{setting} changed during the run. Run again.")

    def fetch(self, kind: str, processor: dict[str, Any], texts: Sequence[str], compute: Compute) -> list[Value]:
        """Each text's value, computed at most once."""
        if self.lake is None:
            found = dict(compute(sorted(set(texts)))) if texts else {}
            return [np.frombuffer(found[text], np.uint8) for text in texts]
        cache = TextCache(self.lake, kind, processor)
        values = cache.fetch(texts, compute)
        self.used |= cache.used
        return values


@lru_cache(maxsize=4)
def _located(locate: Locate, name: str) -> Checkpoint:
    """A server builds a profile for each request, and must not hash a model's folder each time."""
    return locate(name)

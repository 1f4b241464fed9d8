"""Which model is published, and which were."""

from dataclasses import dataclass
from datetime import UTC, datetime

from cup.errors import CupError
from cup.lake.lake import Lake
from cup.lake.log import Log
from cup.lake.manifest import Artifact, Record, Ref


class Publication(Record):
    model: Ref
    evaluated: dict[str, Ref]
    """The steps behind the model's evaluated parent, which the next model is compared with."""
    method: str
    """A hash of the settings, code versions and encoder behind it. Only a run with the same one may start warm."""
    rows: dict[str, int]
    """How many reviews, likes and items it learned from."""
    quality: dict[str, float]
    """NDCG@10 over the catalogue, for the model and each baseline."""
    verdict: list[str]


class Entry(Record):
    publication: Publication
    time: datetime
    restores: int | None = None
    """In a rollback, the version that it returns to."""


@dataclass(frozen=True)
class Version:
    number: int
    publication: Publication
    time: datetime


def current_version(lake: Lake) -> Version | None:
    return next((_version(*numbered) for numbered in _log(lake).newest_first()), None)


def versions(lake: Lake) -> list[Version]:
    """Newest first."""
    return [_version(number, entry) for number, entry in _log(lake).newest_first() if entry.restores is None]


def published_model(lake: Lake) -> Artifact:
    current = current_version(lake)
    if current is None:
        raise CupError(f"No model is published in {lake.location}. Run `cup run --reviews FILE --items FILE`.")
    model = lake.manifest(current.publication.model)
    if model is None:
        raise CupError("The published model's manifest is damaged or missing. `cup run` rebuilds it.")
    return model


def publish(lake: Lake, publication: Publication) -> int:
    return _log(lake).append(Entry(publication=publication, time=datetime.now(UTC)))


def roll_back(lake: Lake, number: int | None = None) -> Version:
    """Returns to a version, by default the one before the current."""
    current, known = current_version(lake), versions(lake)
    earlier = [version for version in known if current and version.number < current.number]
    target = next((v for v in known if v.number == number), None) if number else next(iter(earlier), None)
    if target is None:
        missing = f"version {number}" if number else "earlier version"
        raise CupError(f"There is no {missing} in {lake.location}. `cup models` lists the versions.")
    if lake.find(target.publication.model) is None:
        raise CupError(f"Version {target.number} was cleaned up or is damaged. `cup models` shows which are kept.")
    _log(lake).append(Entry(publication=target.publication, time=datetime.now(UTC), restores=target.number))
    return target


def was_rolled_back(lake: Lake, evaluated: dict[str, Ref]) -> bool:
    """Whether the last spell of a model with this evaluated parent as the published one ended in a rollback."""
    successor = None
    for _, entry in _log(lake).newest_first():
        if entry.publication.evaluated == evaluated:
            return successor is not None and successor.restores is not None
        successor = entry
    return False


def _version(number: int, entry: Entry) -> Version:
    return Version(entry.restores or number, entry.publication, entry.time)


def _log(lake: Lake) -> Log[Entry]:
    return Log(lake.storage, "published", Entry)

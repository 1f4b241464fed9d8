"""What the last run computed and what it reused, which the artifacts themselves do not say."""

from cup.lake.lake import Lake
from cup.lake.log import Log
from cup.lake.manifest import Artifact, Record
from cup.pipeline.result import RunResult


class Work(Record):
    folders: dict[str, str]
    """Each step's artifact."""
    built: list[str]
    held_back: str | None = None
    """Why the gate kept the model from being published."""

    def origin(self, step: str, artifact: Artifact) -> str | None:
        """None if the artifact comes from a later run that left no record."""
        if self.folders.get(step) != artifact.folder:
            return None
        return "built" if step in self.built else "reused"


def last_work(lake: Lake) -> Work:
    return _log(lake).latest() or Work(folders={}, built=[])


def record_work(lake: Lake, result: RunResult) -> None:
    """A run that only found what the previous one left does not replace that one's record."""
    last, release = last_work(lake), result.release
    folders = {step: artifact.folder for step, artifact in result.artifacts.items()}
    held_back = release.message if release and release.held_back else None
    if result.built or not folders.items() <= last.folders.items():
        _log(lake).append(Work(folders=folders, built=result.built, held_back=held_back))
    elif release and held_back != last.held_back:
        _log(lake).append(last.model_copy(update={"held_back": held_back}))


def _log(lake: Lake) -> Log[Work]:
    return Log(lake.storage, "work", Work)

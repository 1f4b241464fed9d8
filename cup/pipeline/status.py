"""Which steps of a run are fresh, and why the others are not."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cup.errors import CupError
from cup.ingest.sources import local_files
from cup.lake.lake import Lake
from cup.lake.manifest import Artifact, Recipe
from cup.pipeline.run import Run
from cup.pipeline.steps import Step


@dataclass(frozen=True)
class StepStatus:
    step: Step
    artifact: Artifact | None
    reason: str | None = None
    """Why there is no fresh artifact."""

    def summary(self) -> dict[str, Any]:
        artifact = self.artifact
        files = artifact.files if artifact else {}
        return {
            "stage": self.step.name,
            "state": "fresh" if artifact else "stale",
            "reason": self.reason,
            "key": artifact and artifact.key,
            "built": artifact and artifact.created,
            "seconds": artifact and artifact.seconds,
            "rows": {name.removesuffix(".parquet"): file.rows for name, file in files.items() if file.rows is not None},
        }


def statuses(lake: Lake, run: Run) -> Iterator[StepStatus]:
    done = run.inherited
    for step in run.steps:
        if waits_for := [source.step for source in step.inputs.values() if source.step not in done]:
            yield StepStatus(step, None, f"waits for {waits_for[0]}")
        elif artifact := lake.find(recipe := run.recipe(step, done)):
            done[step.name] = artifact
            yield StepStatus(step, artifact)
        else:
            yield StepStatus(step, None, _why_stale(lake, step, recipe))


def fresh_artifact(lake: Lake, run: Run, name: str) -> Artifact:
    status = next(status for status in statuses(lake, run) if status.step.name == name)
    if status.artifact is None:
        raise CupError(f"The {name} stage is out of date ({status.reason}). `cup run` brings it up to date.")
    return status.artifact


def with_current_inputs(run: Run) -> Run:
    """The run as it would be now, if its inputs are local files. No URL or pipe is read to find out."""
    places = [Path(place) for _, places in run.inputs or () for place in places]
    if run.inputs is None or not all(place.is_file() or place.is_dir() for place in places):
        return run
    try:
        with local_files(run.inputs) as files:
            return run.model_copy(update={"fingerprint": files.fingerprint()})
    except CupError:  # what was read from them still stands
        return run


def _why_stale(lake: Lake, step: Step, recipe: Recipe) -> str:
    if same := lake.manifest(recipe.ref):
        return lake.damage(same) or "it has only just been built"
    earlier = [artifact for artifact in lake.manifests(step.stage) if artifact.label == step.name]
    return "; ".join(recipe.changes_since(earlier[-1].recipe)) if earlier else "not built yet"

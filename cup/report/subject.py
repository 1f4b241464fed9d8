"""What a report is about. Finding it reads only manifests, so it is cheap to ask whether a report is current."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

from cup.hashing import hash_json
from cup.lake.lake import Lake
from cup.lake.manifest import Artifact
from cup.lake.published import Version, current_version
from cup.pipeline.comparison import latest_comparison
from cup.pipeline.run import Run, last_run, runs
from cup.pipeline.status import StepStatus, statuses
from cup.report.work import Work, last_work

LAYOUT = 1
"""Raise it when the same lake would give another report."""


@dataclass(frozen=True)
class Subject:
    lake: Lake
    run: Run | None
    """None in a lake that has only made comparisons."""
    steps: list[StepStatus]
    work: Work
    version: Version | None
    comparison: Artifact | None

    @classmethod
    def of(cls, lake: Lake) -> Self:
        comparison = latest_comparison(lake)
        run = runs(lake).latest() if comparison else last_run(lake)
        steps = list(statuses(lake, run)) if run else []
        return cls(lake, run, steps, last_work(lake), current_version(lake), comparison)

    @cached_property
    def artifacts(self) -> dict[str, Artifact]:
        return {status.step.name: status.artifact for status in self.steps if status.artifact}

    @property
    def fingerprint(self) -> str:
        folders = [artifact.folder for artifact in (*self.artifacts.values(), self.comparison) if artifact]
        records = [record.model_dump(mode="json") for record in (self.run, self.work) if record]
        return hash_json([LAYOUT, folders, records, self.version and self.version.number])

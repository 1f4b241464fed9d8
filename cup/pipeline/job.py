"""One step's view of the lake: the inputs that it declared, and a folder to write to."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from cup.lake.lake import Attempt, Lake
from cup.lake.manifest import Artifact
from cup.model.checkpoints import Checkpoint
from cup.pipeline.run import Run
from cup.pipeline.steps import Step
from cup.settings import Settings


@dataclass(frozen=True)
class Job:
    lake: Lake
    run: Run
    step: Step
    upstream: dict[str, Artifact]
    out: Attempt

    @property
    def settings(self) -> Settings:
        return self.run.settings

    def has(self, name: str) -> bool:
        return name in self.step.inputs

    def artifact(self, name: str) -> Artifact:
        return self.upstream[self.step.inputs[name].step]

    def files(self, name: str) -> list[str]:
        table = self.step.inputs[name].table
        return [f"{table}.parquet"] if table else list(self.artifact(name).files)

    def path(self, name: str, file: str | None = None) -> Path:
        """An input's table, or one file of an input that is a whole artifact."""
        table = self.step.inputs[name].table
        return self.lake.path(self.artifact(name), f"{table}.parquet" if table else str(file))

    def table(self, name: str) -> pl.DataFrame:
        return pl.read_parquet(self.path(name), glob=False)

    def checkpoint(self) -> Checkpoint:
        return self.run.checkpoint()

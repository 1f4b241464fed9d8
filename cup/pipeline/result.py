"""What a run hands back."""

from dataclasses import dataclass

import polars as pl

from cup.lake.lake import Lake
from cup.lake.manifest import Artifact
from cup.pipeline.release import Release
from cup.pipeline.run import Run


@dataclass(frozen=True)
class RunResult:
    lake: str
    run: Run
    artifacts: dict[str, Artifact]
    """By step."""
    built: list[str]
    """The steps that were computed; the others were up to date."""
    release: Release | None = None
    """What became of the model, if the run got as far as publishing."""
    report: str | None = None
    """Its path or URL."""

    @property
    def metrics(self) -> pl.DataFrame | None:
        evaluated = self.artifacts.get("evaluate")
        return Lake(self.lake).table(evaluated, "metrics") if evaluated else None

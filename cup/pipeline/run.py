"""A run: the inputs and settings that decide every key. The lake remembers the last one."""

from collections.abc import Mapping
from dataclasses import replace

from cup.errors import CupError
from cup.ingest.sources import Inputs
from cup.lake.lake import Lake
from cup.lake.log import Log
from cup.lake.manifest import Artifact, Recipe, Record
from cup.model.checkpoints import Checkpoint, locate_encoder
from cup.pipeline.recipes import input_hashes, recipe_of
from cup.pipeline.steps import STEPS, Source, Step
from cup.settings import Settings


class Parent(Record):
    """The evaluated model that a warm run continues."""

    split: Artifact
    train: Artifact | None
    """None if the run keeps to the parent's split but trains afresh."""


class Run(Record):
    inputs: Inputs | None
    """None when they were frames, which cannot be read again."""
    fingerprint: dict[str, str]
    """A hash of the inputs' content."""
    settings: Settings
    revisions: dict[str, str]
    data: str | None = None
    """A hash of the ingested tables."""
    method: str = ""
    """A hash of all else that shaped the model, the code's versions at the time included."""
    parent: Parent | None = None

    @property
    def inherited(self) -> dict[str, Artifact]:
        """The parent's artifacts, named like steps that are already done."""
        return {f"parent-{stage}": artifact for stage, artifact in self.parent or () if artifact}

    @property
    def steps(self) -> list[Step]:
        """In a warm run, split and train also read the parent's, which puts those into their keys."""
        warm = {"split": {"learned": Source("parent-split", "learned")}, "train": {"start": Source("parent-train")}}
        return [
            replace(step, inputs=step.inputs | warm[step.name]) if f"parent-{step.name}" in self.inherited else step
            for step in STEPS
        ]

    def recipe(self, step: Step, done: Mapping[str, Artifact]) -> Recipe:
        inputs = self.fingerprint if step.stage == "ingest" else input_hashes(step, done)
        return recipe_of(step.stage, self.settings, self.revisions, inputs)

    def checkpoint(self) -> Checkpoint:
        """The encoder, at the revision that is in the keys."""
        name = self.settings.encode.model
        checkpoint = locate_encoder(name)
        if checkpoint.revision != self.revisions["encode.model"]:
            raise CupError(f"The model {name!r} is not the revision that the run began with. Use one copy everywhere.")
        return checkpoint


def runs(lake: Lake) -> Log[Run]:
    return Log(lake.storage, "runs", Run)


def last_run(lake: Lake) -> Run:
    run = runs(lake).latest()
    if run is None:
        raise CupError(f"Nothing has run in {lake.location} yet. Start with `cup run --reviews FILE --items FILE`.")
    return run

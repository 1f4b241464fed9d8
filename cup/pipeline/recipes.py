"""What goes into each stage's key."""

from collections.abc import Mapping
from dataclasses import dataclass

from cup.lake.manifest import Artifact, Recipe
from cup.model.checkpoints import locate_encoder
from cup.pipeline.steps import Step
from cup.profiles.keys import revisions_of, unkeyed_settings
from cup.settings import Settings
from cup.settings.load import flatten


@dataclass(frozen=True)
class Stage:
    version: int
    """Raise it when the stage's code would write something else from the same inputs."""
    reads: tuple[str, ...] = ()
    """The sections and single settings that decide its result."""


LEARNING_STAGES = ("ingest", "split", "profiles", "relatedness", "negatives", "encode", "train")
STAGES = {
    "ingest": Stage(2, ("ingest",)),
    "split": Stage(1, ("split",)),
    "index": Stage(1),
    "profiles": Stage(2, ("profiles", "encode.model")),
    "relatedness": Stage(1, ("relatedness",)),
    "negatives": Stage(1, ("negatives",)),
    "encode": Stage(1, ("encode",)),
    "train": Stage(5, ("train", "encode", "negatives.method", "split")),
    "evaluate": Stage(3, ("evaluate", "encode")),
    "publish": Stage(2, LEARNING_STAGES),
}


def resolve_models(settings: Settings) -> dict[str, str]:
    """The revision of every model and table that the run will use. This is where a wrong name is found out."""
    revisions = {"encode.model": locate_encoder(settings.encode.model).revision}
    return revisions | {f"profiles.{name}": revision for name, revision in revisions_of(settings.profiles).items()}


def recipe_of(stage: str, settings: Settings, revisions: Mapping[str, str], inputs: dict[str, str]) -> Recipe:
    def is_read(name: str) -> bool:
        return name in STAGES[stage].reads or name.split(".")[0] in STAGES[stage].reads

    # A model's revision goes into the key, and its name or path does not.
    unkeyed = {"encode.model", *(f"profiles.{name}" for name in unkeyed_settings(settings.profiles))}
    return Recipe(
        stage=stage,
        version=STAGES[stage].version,
        settings={name: value for name, value in flatten(settings).items() if is_read(name) and name not in unkeyed},
        inputs=inputs,
        models={name: revision for name, revision in revisions.items() if is_read(name)},
    )


def input_hashes(step: Step, done: Mapping[str, Artifact]) -> dict[str, str]:
    return {
        name: done[source.step].files[f"{source.table}.parquet"].hash
        if source.table
        else done[source.step].content_hash
        for name, source in step.inputs.items()
    }

"""What goes into each stage's key."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from cup.errors import CupError
from cup.hashing import hash_file
from cup.lake.manifest import Artifact, Recipe
from cup.model.checkpoints import locate_encoder
from cup.pipeline.steps import Step
from cup.settings import Settings
from cup.settings.load import flatten


@dataclass(frozen=True)
class Stage:
    version: int
    """Raise it when the stage's code would write something else from the same inputs."""
    reads: tuple[str, ...] = ()
    """The sections and single settings that decide its result."""


STAGES = {
    "ingest": Stage(1, ("ingest",)),
    "split": Stage(1, ("split",)),
    "index": Stage(1),
    "profiles": Stage(1, ("profiles", "encode.model")),
    "relatedness": Stage(1, ("relatedness",)),
    "negatives": Stage(1, ("negatives",)),
    "encode": Stage(1, ("encode",)),
    "train": Stage(1, ("train", "encode", "negatives.method")),
    "evaluate": Stage(1, ("evaluate", "encode")),
    "publish": Stage(1, ("ingest", "split", "profiles", "relatedness", "negatives", "encode", "train")),
}

# These name a model or a file. Its revision goes into the key, and its name or path does not.
NAMES_OF_MODELS = ("encode.model", "profiles.idf_table")


def resolve_models(settings: Settings) -> dict[str, str]:
    """The revision of everything that the settings name. This is where a wrong name is found out."""
    revisions = {"encode.model": locate_encoder(settings.encode.model).revision}
    if table := settings.profiles.idf_table:
        if not Path(table).is_file():
            raise CupError(f"profiles.idf_table: there is no file {table}. Make one with `cup idf`.")
        revisions["profiles.idf_table"] = hash_file(Path(table))
    return revisions


def recipe_of(stage: str, settings: Settings, revisions: Mapping[str, str], inputs: dict[str, str]) -> Recipe:
    def is_read(name: str) -> bool:
        return name in STAGES[stage].reads or name.split(".")[0] in STAGES[stage].reads

    return Recipe(
        stage=stage,
        version=STAGES[stage].version,
        settings={name: v for name, v in flatten(settings).items() if is_read(name) and name not in NAMES_OF_MODELS},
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

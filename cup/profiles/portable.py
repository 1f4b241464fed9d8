"""Lets a published model build profiles with no network, and without the files that it was trained with."""

import shutil
from collections.abc import Mapping
from pathlib import Path

from cup.lake.lake import Lake
from cup.lake.manifest import Artifact
from cup.model.checkpoints import checkpoint_files
from cup.profiles.build import METHODS
from cup.profiles.idf import table_revision
from cup.profiles.workshop import Workshop
from cup.settings.profiles import ProfileSettings

KEPT_TABLE = "idf.parquet"


def checked_table(settings: ProfileSettings, revisions: Mapping[str, str]) -> str | None:
    """The idf table, if the run uses one, once it is known to be the revision that is in the keys."""
    if not settings.idf_table or "profiles.idf_table" not in revisions:
        return None
    Workshop(revisions=revisions).check("idf_table", table_revision(settings.idf_table))
    return settings.idf_table


def keep_sources(settings: ProfileSettings, revisions: Mapping[str, str], folder: Path) -> None:
    """Copies the method's idf table or pretrained model into an artifact's folder."""
    if table := checked_table(settings, revisions):
        shutil.copyfile(table, folder / KEPT_TABLE)
    for setting, locate in METHODS[settings.method].models.items():
        checkpoint = locate(getattr(settings, setting))
        Workshop(revisions=revisions).check(setting, checkpoint.revision)
        (folder / setting).mkdir()
        for path in checkpoint_files(checkpoint.folder):
            shutil.copyfile(path, folder / setting / path.name)


def with_kept_sources(settings: ProfileSettings, lake: Lake, artifact: Artifact) -> ProfileSettings:
    """The settings, pointing at the artifact's copies."""
    kept = {"idf_table": lake.path(artifact, KEPT_TABLE) if KEPT_TABLE in artifact.files else None}
    for setting in METHODS[settings.method].models:
        files = [lake.path(artifact, name) for name in artifact.files if name.startswith(f"{setting}/")]
        kept[setting] = files[0].parent
    return settings.model_copy(update={setting: path and str(path) for setting, path in kept.items()})

"""Lets a published model build profiles without the idf file that it was trained with."""

import shutil
from collections.abc import Mapping
from pathlib import Path

from cup.lake.lake import Lake
from cup.lake.manifest import Artifact
from cup.profiles.idf import table_revision
from cup.profiles.workshop import Workshop
from cup.settings.profiles import ProfileSettings

KEPT_TABLE = "idf.parquet"


def keep_idf_table(settings: ProfileSettings, revisions: Mapping[str, str], folder: Path) -> None:
    """Copies the table, if the run uses one, into an artifact's folder."""
    if settings.idf_table and "profiles.idf_table" in revisions:
        Workshop(revisions=revisions).check("idf_table", table_revision(settings.idf_table))
        shutil.copyfile(settings.idf_table, folder / KEPT_TABLE)


def with_kept_table(settings: ProfileSettings, lake: Lake, artifact: Artifact) -> ProfileSettings:
    """The settings, pointing at the artifact's copy."""
    if KEPT_TABLE not in artifact.files:
        return settings
    return settings.model_copy(update={"idf_table": str(lake.path(artifact, KEPT_TABLE))})

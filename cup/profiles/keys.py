"""Which settings, models and files decide the chosen method's profiles."""

from pathlib import Path

from cup.model.checkpoints import anchored
from cup.profiles.build import METHODS
from cup.profiles.chat_client import server_url
from cup.profiles.idf import table_revision
from cup.settings.profiles import ProfileSettings


def revisions_of(settings: ProfileSettings) -> dict[str, str]:
    """By the setting that names the model or table. Those of other methods are never looked at."""
    method = METHODS[settings.method]
    revisions = {name: locate(getattr(settings, name)).revision for name, locate in method.models.items()}
    if settings.idf_table and "idf_table" in method.reads:
        revisions["idf_table"] = table_revision(settings.idf_table)
    return revisions


def unkeyed_settings(settings: ProfileSettings) -> set[str]:
    """Other methods' settings, those that only pace the work, and names that a revision stands in for."""
    special = {name for method in METHODS.values() for name in (*method.reads, *method.models, *method.paced_by)}
    return (special - set(METHODS[settings.method].reads)) | {"idf_table"}


def pinned(settings: ProfileSettings) -> ProfileSettings:
    """With absolute paths, and with the chat server spelled out, so that reviews never drift to another one."""
    changes = {name: anchored(getattr(settings, name)) for method in METHODS.values() for name in method.models}
    if settings.idf_table:
        changes["idf_table"] = str(Path(settings.idf_table).expanduser().absolute())
    if METHODS[settings.method].remote:
        changes["chat_url"] = server_url(settings)
    return settings.model_copy(update=changes)

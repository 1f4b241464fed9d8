"""Checks that the input files have the columns that a run needs, without reading their rows."""

from cup.ingest.layout import MissingColumns, open_source
from cup.ingest.roles import ITEM_FILES, REVIEW_FILES
from cup.ingest.sources import InputFiles
from cup.settings.ingest import IngestSettings


def check_headers(files: InputFiles, settings: IngestSettings) -> None:
    """Names what the reviews and the items lack in one error, so that one more try is enough."""
    faults = []
    for role, own in ((REVIEW_FILES, files.reviews), (ITEM_FILES, files.items)):
        try:
            for file in own:
                open_source(file, role, settings)
        except MissingColumns as fault:
            faults.append(str(fault))
    if faults:
        raise MissingColumns("\n".join(faults))

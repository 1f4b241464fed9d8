"""Which model is published."""

from cup.errors import CupError
from cup.lake.lake import Lake
from cup.lake.log import Log
from cup.lake.manifest import Artifact, Record


class Publication(Record):
    key: str
    """The key of a `publish` artifact."""


def publications(lake: Lake) -> Log[Publication]:
    return Log(lake.storage, "published", Publication)


def published_model(lake: Lake) -> Artifact:
    current = publications(lake).latest()
    if current is None:
        raise CupError(f"No model is published in {lake.location}. Run `cup run --reviews FILE --items FILE`.")
    model = lake.manifest("publish", current.key)
    if model is None:
        raise CupError("The published model's manifest is damaged or missing. `cup run` rebuilds it.")
    return model

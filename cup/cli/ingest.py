from cup.cli.options import Authors, Changes, Config, Genres, Items, LakeOption, Preset, Reviews
from cup.cli.output import say


def ingest(
    reviews: Reviews,
    items: Items,
    authors: Authors = None,
    genres: Genres = None,
    config: Config = None,
    preset: Preset = None,
    changes: Changes = None,
    lake: LakeOption = None,
) -> None:
    """Read reviews and items into the lake, and say what became of every row."""
    from cup.ingest.sources import Inputs
    from cup.ingest.summary import IngestSummary
    from cup.lake.lake import Lake
    from cup.lake.lease import running
    from cup.pipeline.ingestion import ingest_request
    from cup.pipeline.lineage import with_lineage
    from cup.pipeline.request import make_request
    from cup.pipeline.run import runs
    from cup.settings.load import load_settings, parse_assignments

    store, settings = Lake(lake), load_settings(parse_assignments(changes or []), preset, config)
    inputs = Inputs(reviews=reviews or [], items=items or [], authors=authors or [], genres=genres or [])
    with running(store.storage):
        run, outcome = ingest_request(make_request(store, inputs, settings, ["ingest"]))
        runs(store).append(with_lineage(store, run, outcome.artifact, forced=[]))
    say("\n".join(IngestSummary.model_validate(outcome.artifact.details).lines()))

from cup.ingest.summary import IngestSummary
from cup.lake.lake import Outcome
from cup.pipeline.ingestion import ingest_request
from cup.pipeline.request import Request
from cup.pipeline.run import Run
from cup.tasks.stage_task import announce, announce_outcome, lake_task


@lake_task
def ingest(request: Request) -> tuple[Run, Outcome]:
    """Reads the input files into the reviews, items and rejected tables."""
    run, outcome = ingest_request(request)
    if not outcome.reused:
        announce("\n".join(IngestSummary.model_validate(outcome.artifact.details).lines()))
    announce_outcome("ingest", outcome)
    return run, outcome

"""The first step, which turns a request into a run. `cup ingest` calls it without Prefect."""

from cup.errors import CupError
from cup.ingest.sources import InputFiles, local_files
from cup.lake.lake import Attempt, Lake, Outcome
from cup.pipeline.request import Request
from cup.pipeline.run import Run, last_run
from cup.pipeline.status import fresh_artifact
from cup.pipeline.steps import STEPS


def ingest_request(request: Request) -> tuple[Run, Outcome]:
    lake, chosen = Lake(request.lake), {"settings": request.settings, "revisions": request.revisions}
    if request.inputs is None:
        run = last_run(lake).model_copy(update=chosen)
        return run, Outcome(fresh_artifact(lake, run, "ingest"), reused=True)
    with local_files(request.inputs) as files:
        inputs = None if request.temporary_inputs else request.inputs
        run = Run.model_validate({"inputs": inputs, "fingerprint": files.fingerprint(), **chosen})
        force = request.force and "ingest" in request.steps
        outcome = lake.produce(run.recipe(STEPS[0], {}), "ingest", lambda out: _build(files, request, out), force)
    _check_usable(outcome.artifact.details, request)
    return run, outcome


def _build(files: InputFiles, request: Request, attempt: Attempt) -> None:
    from cup.ingest.run import ingest

    attempt.details = ingest(files, request.settings.ingest, attempt.folder).model_dump(mode="json")
    _check_usable(attempt.details, request)


def _check_usable(summary: dict[str, object], request: Request) -> None:
    if not summary["likes"] and request.steps != ["ingest"]:
        raise CupError(
            f"There are no usable users: nobody has a like ({summary['like_rule']}). "
            "If your ratings have another scale, set ingest.like_threshold."
        )

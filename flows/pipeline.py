"""Walks the DAG, with one task run for each step that was asked for."""

from dataclasses import replace
from typing import cast
from uuid import UUID

from prefect import flow
from prefect.artifacts import create_progress_artifact, create_table_artifact, update_progress_artifact

from cup.errors import CupError
from cup.evaluation.headline import headline
from cup.flows.step import run_step
from cup.lake.lake import Lake
from cup.lake.lease import running
from cup.pipeline.lineage import with_lineage
from cup.pipeline.request import Request
from cup.pipeline.result import RunResult
from cup.pipeline.run import runs
from cup.tasks.ingest import ingest
from cup.tasks.release import release


@flow(name="cup-pipeline", persist_result=False)
def pipeline(request: Request, publish_anyway: bool = False) -> RunResult:
    """The steps of one request, as the command line and Python programs start them."""
    return run_request(request, publish_anyway)


def run_request(request: Request, publish_anyway: bool = False) -> RunResult:
    lake = Lake(request.lake)
    with running(lake.storage):
        lake.storage.drop_stale_copies()
        result = run_steps(request)
        if (metrics := result.metrics) is not None and len(metrics):
            create_table_artifact(headline(metrics).to_dicts(), "cup-metrics", "On the test part, with 95% intervals")
        if "publish" not in request.steps:
            return result
        outcome = release.with_options(task_run_name="release")(
            request.lake, result.artifacts, result.run, publish_anyway
        )
    return replace(result, release=outcome)


def run_steps(request: Request, remember: bool = True) -> RunResult:
    """With `remember`, this becomes the lake's last run and may start warm. A comparison does neither."""
    lake = Lake(request.lake)
    progress = cast(UUID, create_progress_artifact(0, description="Steps done"))
    run, first = ingest.with_options(task_run_name="ingest")(request)
    if remember:
        run = with_lineage(lake, run, first.artifact, forced=request.steps if request.force else [])
    else:
        run = run.model_copy(update={"parent": None})
    done, built = run.inherited | {"ingest": first.artifact}, [] if first.reused else ["ingest"]
    if remember and "ingest" in request.steps:
        runs(lake).append(run)
    last = max(place for place, step in enumerate(run.steps) if step.name in request.steps)
    for place, step in enumerate(run.steps[1 : last + 1], 1):
        missing = [source.step for source in step.inputs.values() if source.step not in done]
        if step.name not in request.steps:
            if not missing and (found := lake.find(run.recipe(step, done))):
                done[step.name] = found
            continue
        if missing:
            raise CupError(
                f"The {step.name} stage needs {missing[0]}, which is out of date. Run without --only and --from."
            )
        if remember:
            runs(lake).append(run)
        upstream = {source.step: done[source.step] for source in step.inputs.values()}
        done[step.name], reused = run_step(lake, run, step, upstream, request.force)
        built += [] if reused else [step.name]
        if not reused or place == last:
            update_progress_artifact(progress, 100 * place / last)
    return RunResult(request.lake, run, done, built)

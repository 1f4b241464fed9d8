"""Walks the DAG, with one task run for each step that was asked for."""

from prefect import flow

from cup.errors import CupError
from cup.lake.lake import Lake
from cup.pipeline.request import Request
from cup.pipeline.result import RunResult
from cup.pipeline.run import runs
from cup.pipeline.steps import STEPS
from cup.tasks.ingest import ingest
from cup.tasks.publish import release
from cup.tasks.registry import TASKS


@flow(name="cup-pipeline", persist_result=False)
def pipeline(request: Request) -> RunResult:
    """The steps of one request, as the command line and Python programs start them."""
    return run_steps(request)


def run_steps(request: Request, remember: bool = True) -> RunResult:
    lake = Lake(request.lake)
    run, first = ingest.with_options(task_run_name="ingest")(request)
    done, built = {"ingest": first.artifact}, [] if first.reused else ["ingest"]
    if remember and "ingest" in request.steps:
        runs(lake).append(run)
    last = max(place for place, step in enumerate(STEPS) if step.name in request.steps)
    for step in STEPS[1 : last + 1]:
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
        task = TASKS[step.stage].with_options(task_run_name=step.name)
        done[step.name], reused = task(request.lake, run, step, upstream, request.force)
        built += [] if reused else [step.name]
    version = release(request.lake, done["publish"]) if "publish" in request.steps else None
    return RunResult(request.lake, done, built, version)

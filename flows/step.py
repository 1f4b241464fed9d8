"""Runs one step: here or, if it gains from a GPU and a deployment is named, on that deployment's work pool."""

from typing import cast

from prefect import flow
from prefect.client.schemas import FlowRun
from prefect.deployments import run_deployment
from prefect.exceptions import ObjectNotFound

from cup.errors import CupError
from cup.lake.lake import Lake, Outcome
from cup.lake.lease import running
from cup.lake.manifest import Artifact, Ref
from cup.pipeline.run import Run
from cup.pipeline.steps import Step
from cup.tasks.registry import TASKS
from cup.tasks.stage_task import announce_outcome

GPU_STAGES = ("encode", "train")


def run_step(lake: Lake, run: Run, step: Step, upstream: dict[str, Artifact], force: bool) -> Outcome:
    deployment, recipe = run.settings.compute.gpu_deployment, run.recipe(step, upstream)
    if not deployment or step.stage not in GPU_STAGES or (not force and lake.find(recipe)):
        return _run_here(lake, run, step, upstream, force)
    refs = {name: artifact.ref for name, artifact in upstream.items()}
    parameters = {"lake": lake.location, "run": run, "step": step, "upstream": refs, "force": force}
    try:
        ended = run_deployment(deployment, parameters=parameters, flow_run_name=step.name, poll_interval=2)
    except (ObjectNotFound, ValueError) as error:
        raise CupError(f"There is no deployment {deployment!r}. `cup deploy` makes cup-step/gpu.") from error
    state = cast(FlowRun, ended).state
    if not (state and state.is_completed() and (artifact := lake.find(recipe))):
        raise CupError(f"The {step.name} stage did not finish on {deployment}: {state and state.message}")
    announce_outcome(step.name, outcome := Outcome(artifact, reused=False))
    return outcome


@flow(name="cup-step", persist_result=False)
def delegated_step(lake: str, run: Run, step: Step, upstream: dict[str, Ref], force: bool = False) -> None:
    """One step of another flow's run. That flow starts it; there is no need to by hand."""
    store = Lake(lake)
    with running(store.storage):
        found = {name: artifact for name, ref in upstream.items() if (artifact := store.manifest(ref))}
        if len(found) < len(upstream):
            raise CupError(f"This worker does not see the run's artifacts in {lake}. Share the lake between pools.")
        _run_here(store, run, step, found, force)


def _run_here(lake: Lake, run: Run, step: Step, upstream: dict[str, Artifact], force: bool) -> Outcome:
    return TASKS[step.stage].with_options(task_run_name=step.name)(lake.location, run, step, upstream, force)

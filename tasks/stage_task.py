"""Makes a Prefect task from the function that builds a stage's artifact."""

import logging
from collections.abc import Callable

from prefect import State, Task, get_run_logger, task
from prefect.cache_policies import NO_CACHE

from cup.errors import PassingFault
from cup.lake.lake import Attempt, Lake, Outcome
from cup.lake.manifest import Artifact
from cup.pipeline.job import Job
from cup.pipeline.run import Run
from cup.pipeline.steps import Step

RETRY_SECONDS = [2.0, 20.0]


def _is_passing(task: object, task_run: object, state: State) -> bool:
    """The network's faults are. A bad file or setting would only fail again."""
    error = state.result(raise_on_failure=False)
    causes = (error, getattr(error, "__cause__", None), getattr(getattr(error, "__cause__", None), "reason", None))
    return any(isinstance(cause, PassingFault | ConnectionError | TimeoutError) for cause in causes)


# The lake decides what is up to date. Prefect's cache would miss edited inputs and deleted outputs.
lake_task = task(
    cache_policy=NO_CACHE,
    persist_result=False,
    retries=len(RETRY_SECONDS),
    retry_delay_seconds=RETRY_SECONDS,
    retry_condition_fn=_is_passing,
)

StageTask = Task[[str, Run, Step, dict[str, Artifact], bool], Outcome]


def stage_task(build: Callable[[Job], None]) -> StageTask:
    def run_step(location: str, run: Run, step: Step, upstream: dict[str, Artifact], force: bool) -> Outcome:
        lake = Lake(location)

        def build_into(attempt: Attempt) -> None:
            build(Job(lake, run, step, upstream, attempt))

        outcome = lake.produce(run.recipe(step, upstream), step.name, build_into, force)
        announce_outcome(step.name, outcome)
        return outcome

    return lake_task(run_step).with_options(name=build.__name__, description=build.__doc__)


def announce_outcome(step: str, outcome: Outcome) -> None:
    announce(f"{step:<18}{'up to date' if outcome.reused else f'built in {outcome.artifact.seconds:.1f} s'}")


def announce(message: str, level: int = logging.INFO) -> None:
    """To the run's page in Prefect, and to whoever started the run."""
    get_run_logger().log(level, message)
    logging.getLogger("cup").log(level, message)

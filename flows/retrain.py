"""The flows that are deployed: everything that is out of date, or one stage."""

from prefect import flow

from cup.flows.pipeline import run_steps
from cup.ingest.sources import Inputs
from cup.lake.lake import Lake
from cup.pipeline.request import make_request
from cup.pipeline.run import last_run
from cup.pipeline.steps import select_steps
from cup.settings import Settings


@flow(name="cup-retrain", persist_result=False)
def retrain(lake: str, inputs: Inputs | None = None, settings: Settings | None = None) -> int | None:
    """Runs every stage that is out of date and publishes. What is not given is as in the last run."""
    store = Lake(lake)
    settings = settings or (Settings() if inputs else last_run(store).settings)
    return run_steps(make_request(store, inputs, settings)).version


@flow(name="cup-stage", persist_result=False)
def stage(lake: str, name: str, settings: Settings | None = None, force: bool = True) -> list[str]:
    """Reruns one stage on the last run's inputs."""
    store = Lake(lake)
    settings = settings or last_run(store).settings
    return run_steps(make_request(store, None, settings, select_steps(only=name), force)).built

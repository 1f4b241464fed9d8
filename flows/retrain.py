"""The deployed flows that run stages: everything that is out of date, or one stage."""

from typing import Literal

from prefect import flow

from cup.errors import CupError
from cup.flows.batch import recommend
from cup.flows.deployed import lasting_lake
from cup.flows.pipeline import run_request
from cup.ingest.sources import Inputs
from cup.pipeline.request import choose_settings, make_request
from cup.pipeline.result import RunResult
from cup.pipeline.steps import select_steps
from cup.report.save import report_run
from cup.settings import Settings
from cup.tasks.stage_task import announce

StageName = Literal[
    "ingest", "split", "index", "profiles", "relatedness", "negatives", "encode", "train", "evaluate", "publish"
]


@flow(name="cup-retrain", persist_result=False)
def retrain(
    lake: str,
    inputs: Inputs | None = None,
    settings: Settings | None = None,
    publish_anyway: bool = False,
    then_recommend: bool = True,
) -> None:
    """Runs every stage that is out of date, publishes, and writes everyone's recommendations.

    Args:
        lake: An absolute path, or an s3:// URL.
        inputs: The files to read. Unset, the last run's.
        settings: Unset, the defaults with new inputs, else the last run's.
        publish_anyway: Publish even a model that the gate would hold back.
        then_recommend: Finish by writing recommendations.parquet into the lake.
    """
    store = lasting_lake(lake)
    result = run_request(make_request(store, inputs, choose_settings(store, inputs, settings)), publish_anyway)
    if then_recommend:
        recommend(lake)
    _conclude(result)


@flow(name="cup-stage", persist_result=False)
def stage(lake: str, name: StageName, settings: Settings | None = None, force: bool = True) -> None:
    """Reruns one stage on the last run's inputs.

    Args:
        lake: An absolute path, or an s3:// URL.
        name: The stage.
        settings: Unset, the last run's.
        force: Rebuild it even if it is up to date.
    """
    store = lasting_lake(lake)
    request = make_request(store, None, choose_settings(store, None, settings), select_steps(only=name), force)
    _conclude(run_request(request))


def _conclude(result: RunResult) -> None:
    """A model that is held back fails the run, since that is what an operator's alerts watch for."""
    announce(f"Report: {report_run(result)}")
    if result.release and result.release.held_back:
        raise CupError(result.release.message)

"""Scheduled clean-up."""

from prefect import flow

from cup.flows.deployed import lasting_lake
from cup.pipeline.cleanup import KEPT_VERSIONS, collect_garbage
from cup.tasks.stage_task import announce, lake_task

# A run may be using the lake, so it tries every ten minutes for six hours.
_collect = lake_task(collect_garbage).with_options(retries=36, retry_delay_seconds=600)


@flow(name="cup-clean-up", persist_result=False)
def clean_up(lake: str, keep: int = KEPT_VERSIONS, apply: bool = False) -> None:
    """Removes what neither a kept model nor the last run needs.

    Args:
        lake: An absolute path, or an s3:// URL.
        keep: How many model versions to keep, the published one included.
        apply: Remove for real. Otherwise it only says what would go.
    """
    announce("\n".join(_collect(lasting_lake(lake), keep, apply).lines(apply)))

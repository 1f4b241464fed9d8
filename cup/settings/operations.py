"""Settings that decide where work runs and whether its result goes live. None is part of an artifact's key."""

from pydantic import Field, NonNegativeInt, PositiveFloat

from cup.settings.section import Section


class PublishSettings(Section):
    significance: float = Field(0.005, ge=0.0001, lt=1)
    """A model is held back if it is worse than popularity or the published one with a p-value below this.
    It is strict because the test runs every night: at 0.05, chance alone would hold back nine models a year."""
    least_rows: float = Field(0.5, ge=0, le=1)
    """It is also held back if its reviews, likes or items are fewer than this share of the published one's."""


class ComputeSettings(Section):
    warm_runs: NonNegativeInt = 30
    """How many runs in a row may start from the last evaluated model before one starts cold. 0: always cold."""
    disk_budget_gb: PositiveFloat = 500
    """Encoding does not start if the token states of a run's texts would take more."""
    dask_scheduler: str | None = None
    """A Dask scheduler's address, such as tcp://10.0.0.5:8786, for profiles, encoding and batch recommendation."""
    gpu_deployment: str | None = None
    """The deployment that encodes and trains, such as cup-step/gpu. Unset, the flow's own process does."""

"""The Prefect flows."""

import cup.tasks  # noqa: F401  (turns telemetry off before any flow imports Prefect)

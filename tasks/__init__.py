"""One thin Prefect task per stage."""

import os

# Read when Prefect is imported. Its telemetry is on unless told otherwise; a user's own values stay.
os.environ.setdefault("DO_NOT_TRACK", "1")
os.environ.setdefault("PREFECT_SERVER_ANALYTICS_ENABLED", "false")

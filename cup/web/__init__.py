"""The HTTP API over the published model, and the page that explores it."""

"""One HTML file that describes the last run, and opens with no network."""

"""Where artifacts live, and what decides whether one is up to date."""

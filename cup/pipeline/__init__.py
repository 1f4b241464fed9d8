"""The stages, how they feed each other, and what a run is."""

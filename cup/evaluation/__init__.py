"""Splits, protocols, metrics and baselines."""

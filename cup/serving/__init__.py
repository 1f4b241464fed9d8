"""Answers requests from a published model."""

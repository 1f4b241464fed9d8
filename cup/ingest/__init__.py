"""Reads users' files into the reviews, items and rejected tables."""

"""Boils each user's reviews down to a short, readable text."""

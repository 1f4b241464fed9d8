"""Scores, top-k and search over NumPy and SciPy matrices."""

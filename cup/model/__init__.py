"""The two towers and their training. Needs only torch, transformers and NumPy."""

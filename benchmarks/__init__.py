"""Speed and quality, each beside a peer measured in the same run. `python -m benchmarks` runs them all."""

"""Named bundles of settings."""

from typing import Any

PRESETS: dict[str, dict[str, Any]] = {
    "default": {},
    "paper": {
        "split.method": "author-count",
        "split.max_users": 0,
        "split.new_validation_items": 0,
        "split.new_test_items": 0,
        "profiles.tidy": False,
        "encode.model": "google-bert/bert-base-uncased",
        "negatives.method": "uniform",
        "negatives.pool": 200,
        "train.model": "paper",
        "train.pooling": "mean",
        "train.dimensions": 200,
        "train.batch_size": 256,
        "train.negatives_per_like": 4,
        "train.epochs": 100,
        "train.patience": 10,
        "evaluate.protocols": ["standard", "search", "full"],
    },
}

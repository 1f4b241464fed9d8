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
        "train.pooling": "mean",
        "evaluate.protocols": ["standard", "search", "full"],
    },
}

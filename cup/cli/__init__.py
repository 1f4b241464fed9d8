"""The `cup` command: one file per sub-command, which only parses and prints."""

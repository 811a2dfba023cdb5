"""Moved to `stream.history.replay`."""

LETTERS_BETWEEN_COMMITS = 5000

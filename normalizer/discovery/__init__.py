"""Finds words that look disguised and that a model leaves unread."""

from normalizer.discovery.ranking import Candidate, rank
from normalizer.discovery.tally import Tally

__all__ = ["Candidate", "Tally", "rank"]

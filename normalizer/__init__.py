"""Turns disguised text back into what a person would have read."""

from typing import TYPE_CHECKING

from normalizer.errors import ModelError, NormalizerError, OptionError, WordListError, WordListWarning
from normalizer.result import Edit, Match, Result, Revealed, Signals

if TYPE_CHECKING:
    from normalizer.api import Normalizer

__all__ = [
    "Edit",
    "Match",
    "ModelError",
    "Normalizer",
    "NormalizerError",
    "OptionError",
    "Result",
    "Revealed",
    "Signals",
    "WordListError",
    "WordListWarning",
]


def __getattr__(name: str) -> object:
    # Importing torch takes seconds, which `atn --help` should not pay.
    if name == "Normalizer":
        from normalizer.api import Normalizer

        return Normalizer
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

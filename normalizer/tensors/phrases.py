"""A list of texts, each with the text that replaces it."""

from typing import NamedTuple

from torch import Tensor

from normalizer.tensors.hashing import HashTable
from normalizer.tensors.ranges import at, members


class Phrases(NamedTuple):
    table: HashTable  # from the hash of a folded text to its number, from 1
    starts: Tensor  # by number: where its replacement starts in `codes`
    codes: Tensor


def replacements(phrases: Phrases, numbers: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Their code points end to end, the row of each code point, and their lengths."""
    rows, places = members(phrases.starts, numbers)
    return at(phrases.codes, places), rows, at(phrases.starts.diff(), numbers)

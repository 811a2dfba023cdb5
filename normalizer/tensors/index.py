"""A table in which a key has any number of values."""

from typing import NamedTuple

from torch import Tensor

from normalizer.tensors import hash_constants
from normalizer.tensors.hashing import slot_of
from normalizer.tensors.pairs import first_keys
from normalizer.tensors.ranges import at, find, members


class Index(NamedTuple):
    first_rows: Tensor  # by slot
    rows: Tensor  # `fingerprint + value`


def slots_and_fingerprints(keys: Tensor, size: int) -> tuple[Tensor, Tensor]:
    scrambled = first_keys(keys)
    return slot_of(scrambled, size), (
        scrambled << hash_constants.INDEX_VALUE_BITS
    ) & hash_constants.WITHOUT_SIGN


def values_of(index: Index, keys: Tensor) -> tuple[Tensor, Tensor]:
    """Every value of every key, after the place of its key."""
    slots, fingerprints = slots_and_fingerprints(keys, index.first_rows.size(0) - 1)
    places, rows = members(index.first_rows, slots)
    values = at(index.rows, rows).bitwise_xor_(at(fingerprints, places))
    hits = find(values < (1 << hash_constants.INDEX_VALUE_BITS))
    return at(places, hits), at(values, hits)

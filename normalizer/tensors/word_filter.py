"""A Bloom filter of words, whose three bits for each lie in one cell."""

from torch import Tensor

from normalizer.tensors.hashing import slot_of
from normalizer.tensors.pairs import first_keys
from normalizer.tensors.ranges import at


def cells_and_bits(keys: Tensor, size: int) -> tuple[Tensor, list[Tensor]]:
    scrambled = first_keys(keys)
    return slot_of(scrambled, size), [scrambled & 31, (scrambled >> 5) & 31, (scrambled >> 10) & 31]


def holds(word_filter: Tensor, keys: Tensor) -> Tensor:
    """True for each key that it holds, and for about one other in a hundred."""
    places, bits = cells_and_bits(keys, word_filter.size(0))
    cells = at(word_filter, places)
    return ((cells >> bits[0]) & (cells >> bits[1]) & (cells >> bits[2]) & 1) > 0

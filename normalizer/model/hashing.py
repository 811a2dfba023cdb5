"""Hashes of any stretch of text in constant time, and a table to look them up in."""

import torch
from torch import Tensor

from normalizer.model import hash_constants
from normalizer.model.tensors import at, between


class TextHashes:
    """Polynomial hashes modulo 2^64: the sum of `code * BASE ** (offset + 1)`."""

    def __init__(self, codes: Tensor) -> None:
        size = codes.size(0) + 1
        self.powers = torch.full([size], hash_constants.BASE, dtype=torch.int64).cumprod_(0)
        self.inverses = torch.full([size], hash_constants.INVERSE_BASE, dtype=torch.int64).cumprod_(0)
        self.totals = torch.zeros([size], dtype=torch.int64)
        self.totals[1:].copy_(codes).mul_(self.powers[:-1]).cumsum_(0)

    def of(self, starts: Tensor, ends: Tensor) -> Tensor:
        return between(self.totals, starts, ends) * at(self.inverses, starts) * hash_constants.BASE

    def concatenated(self, first_hashes: Tensor, first_lengths: Tensor, second_hashes: Tensor) -> Tensor:
        shifts = at(self.powers, first_lengths) * hash_constants.INVERSE_BASE
        return first_hashes + shifts * second_hashes


# A cuckoo table. A slot holds a key's fingerprint in its high bits and the value in its low bits.
HashTable = Tensor


def slot_of(scrambled_keys: Tensor, size: int) -> Tensor:
    return (scrambled_keys >> 33).bitwise_and_(0x7FFFFFFF).mul_(size).bitwise_right_shift_(31)


def look_up(table: HashTable, keys: Tensor) -> Tensor:
    """The value of each key, or 0."""
    size = table.size(0)
    first = keys * hash_constants.FIRST_SCRAMBLER
    second = keys * hash_constants.SECOND_SCRAMBLER
    # A slot is checked with bits that did not choose it. A match leaves only the value.
    in_first = at(table, slot_of(first, size)) ^ (second & hash_constants.FINGERPRINT)
    in_second = at(table, slot_of(second, size)) ^ (first & hash_constants.FINGERPRINT)
    return torch.maximum(_value(in_first), _value(in_second))


def _value(entries: Tensor) -> Tensor:
    return entries * ((entries & hash_constants.FINGERPRINT) == 0).long()

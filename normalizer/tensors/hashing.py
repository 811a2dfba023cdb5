"""Hashes of any stretch of text in constant time, and a table to look them up in."""

import torch
from torch import Tensor

from normalizer.tensors import hash_constants
from normalizer.tensors.constants import constant
from normalizer.tensors.ranges import at, between, near, single


@constant
def first_powers(base: int) -> Tensor:
    """`base ** 0`, `base ** 1` and so on, modulo 2^64."""
    factors = torch.full([hash_constants.STORED_POWERS - 1], base, dtype=torch.int64)
    return torch.cat([single(1), factors.cumprod(0)])


def _extended(powers: Tensor, size: int) -> Tensor:
    """At least `size` powers, from the first ones."""
    if size <= powers.size(0):
        return powers
    strides = (powers[-1] * powers[1]).expand([size // powers.size(0)]).cumprod(0)
    return torch.outer(torch.cat([single(1), strides]), powers).view(-1)


class TextHashes:
    """Polynomial hashes modulo 2^64: the sum of `code * BASE ** (offset + 1)`."""

    def __init__(self, codes: Tensor) -> None:
        size = codes.size(0) + 1
        self.powers = _extended(first_powers(hash_constants.BASE), size)
        self.inverses = _extended(first_powers(hash_constants.INVERSE_BASE), size)
        self.totals = torch.cat([single(0), codes]).mul_(self.powers[:size]).cumsum_(0)

    def of(self, starts: Tensor, ends: Tensor) -> Tensor:
        return between(self.totals, starts, ends).mul_(at(self.inverses, starts))

    def of_parts(self, starts: Tensor) -> Tensor:
        """Of the stretches from each start to the next, and from the last to the end."""
        totals = torch.cat([at(self.totals, starts), self.totals[-1:]])
        return totals.diff().mul_(at(self.inverses, starts))


def slot_of(scrambled_keys: Tensor, size: int) -> Tensor:
    """Places in a plain table, taken from the best mixed end of each key."""
    return (scrambled_keys >> 33).bitwise_and_(0x7FFFFFFF).mul_(size).bitwise_right_shift_(31)


# A cuckoo table. A slot holds `key ^ value`.
HashTable = Tensor


@constant
def scramblers() -> Tensor:
    return torch.tensor([[hash_constants.FIRST_SCRAMBLER], [hash_constants.SECOND_SCRAMBLER]])


def slots_of(keys: Tensor, size: int) -> Tensor:
    """Two rows: each key's two places."""
    return slot_of(keys * scramblers(), size)


def look_up(table: HashTable, keys: Tensor) -> Tensor:
    """The value of each key, or 0."""
    entries = at(table, slots_of(keys, table.size(0)).view(-1)).view(2, -1)
    # The key's own slot leaves its value. Any other leaves a larger number, which is turned into 0.
    firsts, seconds = entries.bitwise_xor_(keys & hash_constants.WITHOUT_SIGN).unbind(0)
    # On some processors, `amin` over whole numbers takes twenty times as long.
    values = torch.minimum(firsts, seconds)
    too_large = 1 << hash_constants.VALUE_BITS
    return values.clamp_max_(too_large).bitwise_and_(too_large - 1)


def concatenated(first_hashes: Tensor, first_lengths: Tensor, second_hashes: Tensor) -> Tensor:
    """The hashes of two stretches in a row, of which the first is no longer than any word."""
    return near(first_powers(hash_constants.BASE), first_lengths).mul_(second_hashes).add_(first_hashes)

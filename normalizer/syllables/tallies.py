"""A tally is one number that counts each kind of disguise in a word. Tallies add up."""

from normalizer.syllables import constants


def one_of(kind: str) -> int:
    return 1 << constants.TALLY_BITS * constants.KINDS.index(kind)


def bits_of(*kinds: str) -> int:
    """All the bits in which a tally counts these kinds."""
    return ((1 << constants.TALLY_BITS) - 1) * sum(map(one_of, kinds))


# By the number of a kind, and last for none.
ONES = [*map(one_of, constants.KINDS), 0]

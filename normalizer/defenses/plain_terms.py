"""Keeps a deletion from running a plainly written term into its neighbour."""

from torch import Tensor

from normalizer.model import chars, words
from normalizer.model.batch import Batch
from normalizer.model.hashing import TextHashes, look_up
from normalizer.model.lexicon import Lexicon, has_trait
from normalizer.model.tensors import at, has, last_true, next_true


def fuses_term(batch: Batch, lexicon: Lexicon, starts: Tensor, ends: Tensor) -> Tensor:
    """By range: whether a term stands on one side, and the two sides together make no listed word."""
    is_gap = ~batch.has(chars.LETTER)
    firsts, lasts = at(last_true(is_gap), starts - 1) + 1, at(next_true(is_gap), ends)
    hashes = TextHashes(at(batch.alphabet.folded, batch.codes))
    left, right = hashes.of(firsts, starts), hashes.of(ends, lasts)
    traits = at(lexicon.traits, look_up(lexicon.table, left)) | at(
        lexicon.traits, look_up(lexicon.table, right)
    )
    joined = look_up(lexicon.table, hashes.concatenated(left, starts - firsts, right))
    return has(traits, words.SENSITIVE) & ~has_trait(lexicon, joined, words.ESTABLISHED)

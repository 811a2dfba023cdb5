"""Keeps a deletion from running a plainly written term into its neighbour."""

from torch import Tensor

from normalizer.lexicon import words
from normalizer.lexicon.lexicon import Lexicon, first_language_words, has_trait
from normalizer.tensors.hashing import TextHashes
from normalizer.tensors.ranges import at, has, last_true, next_true
from normalizer.text import chars
from normalizer.text.batch import Batch


def fuses_term(batch: Batch, lexicon: Lexicon, starts: Tensor, ends: Tensor) -> Tensor:
    """By range: whether a term stands on one side, and the two sides together make no listed word."""
    is_gap = ~batch.has(chars.LETTER)
    firsts, lasts = at(last_true(is_gap), starts - 1) + 1, at(next_true(is_gap), ends)
    hashes = TextHashes(at(batch.alphabet.folded, batch.codes))
    left, right = hashes.of(firsts, starts), hashes.of(ends, lasts)
    traits = at(lexicon.traits, first_language_words(lexicon, left)) | at(
        lexicon.traits, first_language_words(lexicon, right)
    )
    joined = first_language_words(lexicon, hashes.concatenated(left, starts - firsts, right))
    return has(traits, words.SENSITIVE) & ~has_trait(lexicon, joined, words.ESTABLISHED)

"""Files words by the ways in which a disguise leads to them."""

from torch import Tensor

from normalizer.lexicon.lexicon import Forms, Scripts, Shelf
from normalizer.tables.guesses import guesses_of
from normalizer.tables.spellings import Spellings
from normalizer.tables.trie import trie_of


def shelf_of(spelled: Spellings, scripts: Scripts, owners: Tensor, forms: Forms) -> Shelf:
    return Shelf(owners, trie_of(spelled, *scripts.is_vowel.shape), guesses_of(spelled, scripts), forms)

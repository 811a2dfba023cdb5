"""The tables that depend on a model's languages. `tables.lexicon` builds them."""

from typing import NamedTuple

from torch import Tensor

from normalizer.lexicon.lexicon import Lexicon
from normalizer.tensors.hashing import HashTable
from normalizer.text.alphabet import Alphabet


class LetterModels(NamedTuple):
    """What tells languages apart where a disguise has spoiled their words."""

    symbols: Tensor  # by code point: the one of a to z that it resembles
    trigram_costs: Tensor  # [trigram of symbols, language]
    letter_costs: Tensor  # [letter, language]: for being this one of its symbol


class WordTables(NamedTuple):
    alphabet: Alphabet
    lexicon: Lexicon
    term_lists: str
    letter_models: LetterModels
    digit_names: HashTable

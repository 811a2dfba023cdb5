"""All the data of a model. Stages are given this, and build nothing."""

from typing import NamedTuple

from torch import Tensor

from normalizer.lexicon.honest import HonestModel
from normalizer.lexicon.lexicon import Lexicon
from normalizer.lexicon.word_tables import LetterModels
from normalizer.model.character_tables import CharacterTables
from normalizer.model.parameters import Parameters
from normalizer.model.syllable_tables import SyllableTables, Words
from normalizer.tensors.hashing import HashTable
from normalizer.text.alphabet import Alphabet
from normalizer.text.recognizer import Recognizer


class Layers(NamedTuple):
    """A network, in whole numbers."""

    weights: list[Tensor]
    biases: list[Tensor]


class Judgement(NamedTuple):
    features: str  # the names of its inputs, in order
    layers: Layers


class Tables(NamedTuple):
    characters: CharacterTables
    recognizer: Recognizer
    # These depend on the languages, and the first three on an operator's lists too.
    alphabet: Alphabet
    lexicon: Lexicon
    term_lists: str  # JSON: each language's terms with their categories, and last the operator's
    letter_models: LetterModels
    digit_names: HashTable
    syllables: SyllableTables
    own_syllables: Words  # an operator's lists
    # These are fitted.
    costs: Parameters
    doubts: Tensor  # by defense, kind and level; see `doubt_kinds`
    honest: HonestModel
    judge: Judgement  # of repairs
    spotter: Judgement  # of suspected terms
    syllable_judge: Judgement

"""Chooses how each language's vocabulary is made."""

from normalizer.languages import language
from normalizer.tables.english import english
from normalizer.tables.vocabulary import Vocabulary, from_frequencies

BUILDERS = {"en": english}


def vocabulary_of(code: str) -> Vocabulary:
    return BUILDERS.get(code, from_frequencies)(language(code))

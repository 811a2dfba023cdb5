"""What the parts of a model are built from."""

import json
import string
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import torch
from torch import Tensor

from normalizer.languages import Language, language
from normalizer.model import words
from normalizer.model.lexicon import keys_of
from normalizer.model.parameters import Parameters
from normalizer.model.tensors import owners
from normalizer.tables.characters import folding
from normalizer.tables.english import english
from normalizer.tables.hash_tables import codes_of, filter_of, hashes_of
from normalizer.tables.parameters import Fitted
from normalizer.tables.unicode import by_code
from normalizer.tables.vocabulary import Entry, Vocabulary, from_frequencies

# What a chunk that is no listed word is taken to cost, until the decoder spells it out.
UNKNOWN_COST = 220
POSSESSIVE_COST = 45
# Triage lets these go as familiar words. Larger ones are rare enough for a second look.
NUMBERS = 2100
BUILDERS = {"en": english}


class WordList:
    """The words of all languages under one numbering: special ones, writable ones by language, the rest."""

    def __init__(self, codes: Sequence[str], terms: Mapping[str, str], kept: Iterable[str]) -> None:
        kept = [word.translate(folding()) for word in kept]
        terms = {term.translate(folding()): category for term, category in terms.items()}
        self.vocabularies: list[Vocabulary] = [
            BUILDERS.get(code, from_frequencies)(language(code), terms, kept) for code in codes
        ]
        self.languages: list[Language] = [vocabulary.language for vocabulary in self.vocabularies]
        every_letter = "".join(language.letters for language in self.languages)
        self.letters = "".join(dict.fromkeys(string.ascii_lowercase + "'" + every_letter))
        for number in range(NUMBERS):
            self.vocabularies[0].entries.setdefault(str(number), Entry(UNKNOWN_COST, words.ESTABLISHED))

        groups = [vocabulary.writable for vocabulary in self.vocabularies]
        self.writable_count = words.FIRST_ORDINARY + sum(map(len, groups))
        groups += [sorted(each.entries.keys() - set(each.writable)) for each in self.vocabularies]
        entries = [Entry(UNKNOWN_COST)] * words.POSSESSIVE + [Entry(POSSESSIVE_COST)]
        for vocabulary, group in zip(2 * self.vocabularies, groups, strict=True):
            entries += map(vocabulary.entries.__getitem__, group)

        # By word.
        self.texts = [""] * words.POSSESSIVE + ["'s"] + [word for group in groups for word in group]
        self.costs = torch.tensor([entry.cost for entry in entries], dtype=torch.int16)
        self.traits = torch.tensor([entry.traits for entry in entries], dtype=torch.int16)
        in_groups = owners(torch.tensor([words.FIRST_ORDINARY, *map(len, groups)]))
        self.word_languages = (in_groups - 1).clamp(min=0) % len(codes)
        self.keys = keys_of(hashes_of(self.texts), self.word_languages)

        rare_keys = [
            keys_of(hashes_of(each.rare_words), torch.tensor(number))
            for number, each in enumerate(self.vocabularies)
        ]
        self.rare_words = filter_of(torch.cat(rare_keys))
        for vocabulary in self.vocabularies:
            vocabulary.rare_words = []

        # The letter numbers of the writable words end to end, and where each word's start.
        self.codes, self.starts = codes_of(self.texts[: self.writable_count])
        self.spellings = self.numbers[self.codes.long()]

    @cached_property
    def numbers(self) -> Tensor:
        """By code point: the number of a small letter."""
        return by_code({letter: number for number, letter in enumerate(self.letters, 1)}, torch.int64)

    def number(self, letter: str) -> int:
        return self.letters.index(letter) + 1

    def commonest(self, first_count: int, other_count: int) -> Tensor:
        """So many writable words of the first language and of each other, and every term; commonest first."""
        languages = self.word_languages[: self.writable_count]
        ranks = torch.arange(len(languages)) - torch.searchsorted(languages, languages)
        is_chosen = ranks < torch.where(languages == 0, first_count, other_count)
        is_chosen |= (self.traits[: self.writable_count] & words.SENSITIVE) > 0
        is_chosen[: words.FIRST_ORDINARY] = False
        return is_chosen.nonzero().view(-1)


@dataclass(frozen=True)
class Materials:
    words: WordList
    fitted: Fitted
    # The operator's: a form and its letter; a coded word and what it stands for; a term and its category.
    readings: list[tuple[str, str]] = field(default_factory=list)
    aliases: dict[str, str] = field(default_factory=dict)
    terms: dict[str, str] = field(default_factory=dict)

    def term_lists(self) -> str:
        """JSON: each language's terms with their categories, and last the operator's, which hold in all."""
        unlisted = {word.translate(folding()) for word in [*self.aliases, *self.terms]}
        lists = [
            {
                term: category
                for term, category in sorted(vocabulary.categories.items())
                if term not in unlisted
            }
            for vocabulary in self.words.vocabularies
        ]
        return json.dumps([*lists, self.terms])

    @property
    def parameters(self) -> Parameters:
        return self.fitted.costs

    @property
    def letters(self) -> str:
        return self.words.letters

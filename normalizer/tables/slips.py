"""The tables of the defenses that guess whole words: `typos` and `sound_alikes`."""

from functools import cache

import torch
from torch import Tensor

from normalizer.languages import Language
from normalizer.model import chars, costs, slip_kinds
from normalizer.model.hashing import HashTable, TextHashes
from normalizer.model.index import Index
from normalizer.model.lexicon import keys_of
from normalizer.model.pairs import first_keys
from normalizer.model.parameters import TyposCosts
from normalizer.model.tensors import between, following, last_true, near, previous, spread, totals_before
from normalizer.tables.hash_tables import index_of, table_of
from normalizer.tables.materials import WordList
from normalizer.tables.vocabulary import unaccented

# A typo is corrected only to one of so many words: of the first language, and of each other.
TARGETS = (45_000, 32_000)
# Of the words that leave the same remainder, only the commonest are tried.
MOST_WORDS = 10


def ranks_within(keys: Tensor) -> tuple[Tensor, Tensor]:
    """The order that brings equal keys together, and in that order each one's place among its equals."""
    keys, order = keys.sort(stable=True)
    return order, torch.arange(len(keys)) - last_true(keys != previous(keys))


def is_vowel(listed: WordList) -> Tensor:
    """[language, letter]"""
    return torch.tensor(
        [
            [letter.translate(unaccented(language)) in language.vowels for letter in " " + listed.letters]
            for language in listed.languages
        ]
    )


@cache
def anagrams(listed: WordList) -> HashTable:
    """From the sum of a word's letter keys to the commonest word with those letters."""
    targets = listed.commonest(*TARGETS)
    sums = between(
        totals_before(first_keys(listed.spellings)), listed.starts[targets], listed.starts[targets + 1]
    )
    keys = keys_of(sums, listed.word_languages[targets])
    order, ranks = ranks_within(keys)
    return table_of(keys[order[ranks == 0]], targets[order[ranks == 0]])


@cache
def remainders(listed: WordList) -> Index:
    """From the key of a word less one letter, or whole, to the word and what it lost; see `slip_kinds`."""
    targets = listed.commonest(*TARGETS)
    spellings, hashes = listed.spellings, TextHashes(listed.codes)
    rows, gaps = spread(listed.starts[targets], listed.starts.diff()[targets] + 1)
    word_ids = targets[rows]
    starts, ends, languages = (
        listed.starts[word_ids],
        listed.starts[word_ids + 1],
        listed.word_languages[word_ids],
    )
    heads, tails = hashes.of(starts, gaps), hashes.of(torch.minimum(gaps + 1, ends), ends)
    keys = keys_of(hashes.concatenated(heads, gaps - starts, tails), languages)

    letters = near(spellings, gaps) * (gaps < ends)
    is_double = (letters == previous(letters)) | (letters == following(letters))
    kinds = torch.where(is_vowel(listed)[languages, letters], slip_kinds.VOWEL, slip_kinds.LETTER)
    kinds = kinds.masked_fill(is_double, slip_kinds.DOUBLE) * (letters > 0)
    values = word_ids + (kinds << slip_kinds.KIND_BIT) + (letters << slip_kinds.LETTER_BIT)
    values += (gaps - starts).clamp(max=31) << slip_kinds.OFFSET_BIT

    order, ranks = ranks_within(keys)
    kept = order[(ranks < MOST_WORDS) | (letters[order] == 0)]
    # `dont` reads as well as `don't`.
    kept = kept[(letters[kept] != chars.APOSTROPHE_LETTER) & (ends - starts > (letters > 0))[kept]]
    return index_of(keys[kept], values[kept])


def wrong_key_costs(listed: WordList, prices: TyposCosts) -> Tensor:
    """[language, the letter that was meant, what was typed]: an ASCII code, or 128 plus a letter's number."""
    by_kind = [
        prices.not_a_letter,
        prices.other_key,
        prices.other_vowel,
        prices.neighbouring_key,
        costs.IMPOSSIBLE,
    ]
    return torch.tensor(by_kind, dtype=torch.int16)[_wrong_keys(listed)]


@cache
def _wrong_keys(listed: WordList) -> Tensor:
    width = len(listed.letters) + 1
    kinds = torch.zeros([len(listed.languages), width, 128 + width], dtype=torch.int64)
    kinds[:, :, 128:] = 1
    for table, language in zip(kinds, listed.languages, strict=True):
        places, bare = _key_places(language), unaccented(language)
        for meant in language.letters + "'":
            for typed in sorted({*places, *language.letters}):
                column = (
                    128 + listed.number(typed) if typed in language.letters + "'" else min(ord(typed), 128)
                )
                plain_meant, plain_typed = meant.translate(bare), typed.translate(bare)
                here, there = places.get(meant) or places.get(plain_meant), places.get(typed)
                if plain_meant == plain_typed:
                    table[listed.number(meant), column] = 4  # accents stay as they were typed
                elif here and there and abs(here[0] - there[0]) <= 1 and abs(here[1] - there[1]) <= 1:
                    table[listed.number(meant), column] = 3
                elif plain_meant in language.vowels and plain_typed in language.vowels:
                    table[listed.number(meant), column] = 2
    return kinds


def _key_places(language: Language) -> dict[str, tuple[int, int]]:
    rows = [(0, "!@#$%^&*()_"), (0, "1234567890-"), *enumerate(language.keyboard, 1)]
    return {key: (row, column) for row, keys in rows for column, key in enumerate(keys)}

"""How far off a mistyped letter is."""

import torch
from torch import Tensor

from normalizer.languages import Language
from normalizer.tables.vocabulary import unaccented
from normalizer.tables.word_list import WordList


def wrong_keys(listed: WordList) -> Tensor:
    """[language, the letter that was meant, what was typed]: an ASCII code, or 128 plus a letter's number.

    0 is no letter, 1 any letter, 2 another vowel, 3 a neighbouring key, and 4 the same letter.
    """
    width = listed.width
    kinds = torch.zeros([len(listed.languages), width, 128 + width], dtype=torch.uint8)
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

"""Cuts a post into what may carry a code: words, emoji, and pairs of them."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import regex

from normalizer.discovery.spellings import (
    ADDRESS,
    LONGEST_WORD,
    REMEMBERED_TOKENS,
    TOKEN,
    Spelling,
    lower,
    spelling_of,
)

# Room for a word with a few characters between its letters.
LONGEST_TOKEN = 4 * LONGEST_WORD
# Keeps the key of a word's spellings apart from the honest word that is spelled like that key.
SPELLED = "~"

WORD_OR_EMOJI = regex.compile(
    r"(?P<emoji>(?=[\p{Extended_Pictographic}\p{Regional_Indicator}])\X)|\w+(?:['’.]\w+)*"
)
# Keyboards differ in whether they send a style selector, and a skin tone does not change the meaning.
EMOJI_VARIANTS = regex.compile(r"[\N{VARIATION SELECTOR-16}\p{Emoji_Modifier}]")


class Unit(NamedTuple):
    key: str
    reading: str
    # Within its token.
    start: int
    end: int
    # For a word that is unknown or disguised.
    spelling: Spelling | None = None


def units_of(text: str) -> Iterator[tuple[Unit, int, int]]:
    """Each word or emoji, with its place in the text."""
    for token in TOKEN.finditer(text):
        if len(token[0]) <= LONGEST_TOKEN:
            for unit in _units_of_token(token[0]):
                yield unit, token.start() + unit.start, token.start() + unit.end


@lru_cache(REMEMBERED_TOKENS)
def _units_of_token(token: str) -> tuple[Unit, ...]:
    if spelling := spelling_of(token):
        return (Unit(SPELLED + spelling.key, spelling.reading, 0, len(token), spelling),)
    if ADDRESS.search(token) or token.startswith("@"):
        return ()
    return tuple(_unit(piece) for piece in WORD_OR_EMOJI.finditer(token) if len(piece[0]) <= LONGEST_WORD)


def _unit(piece: "regex.Match[str]") -> Unit:
    if piece["emoji"]:
        reading = EMOJI_VARIANTS.sub("", piece[0])
    elif spelling := spelling_of(piece[0]):
        return Unit(SPELLED + spelling.key, spelling.reading, *piece.span(), spelling)
    else:
        reading = lower(piece[0]).replace("’", "'")
    return Unit(reading, reading, *piece.span())

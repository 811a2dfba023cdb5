"""What a token looks like: an honest word, an unknown one, or a disguise, and of which word.

`gl0rb`, `g1orb`, `G.L.O.R.B` and `gloooorb` all have the key `giorb`, which is how they are grouped.
"""

import re
import unicodedata
from enum import Enum
from functools import cache, lru_cache
from typing import NamedTuple

from confusable_homoglyphs import categories, confusables
from wordfreq import available_languages, get_frequency_dict

from normalizer.languages import FIRST_LANGUAGE, known_codes

# A shorter token is a code or an abbreviation too often, and a longer one is no word.
SHORTEST_WORD = 4
LONGEST_WORD = 24
# Once in ten million words. Below that, the list is mostly slips and names.
HONEST_FREQUENCY = 1e-7
REMEMBERED_TOKENS = 100_000

MASK = "*"
STAND_INS = str.maketrans("013456789@$!|€", "oieasbtbgasile")

# Letters with spaces between them, or anything else without a space. Quotes and brackets part tokens.
TOKEN = re.compile(r"(?<!\S)(?:[\w@$] ){3,23}[\w@$](?![\w'’])|[^\s,;:?\"“”()\[\]{}<>=]+")
EDGES = ".!'’‘*_~`|-#…«»"
ADDRESS = re.compile(r"^@\w+$|/|\\|\w@[\w-]+\.\w|^www\.")
SEPARATORS = re.compile(r"[ ._~+-]+")
# `1080p`, `10min`, `ipv6`, `user123`, and a hash in hexadecimal.
CODE = re.compile(r"[$€]?\d\d+[^\W\d]*\d*|[a-z]+\d\d+|(?=(?:.*\d){3})[0-9a-fx]+")
STRETCH = re.compile(r"([^*])\1\1+")
REPEAT = re.compile(r"(.)\1+")


class Look(Enum):
    """The value is how much such a spelling says that its word is being hidden."""

    # Letters only, but no word that we know.
    UNKNOWN = 0.2
    # What honest writers do too: accents, a stretch, a digit at an end.
    ODD = 0.3
    DISGUISED = 1.0


class Spelling(NamedTuple):
    typed: str
    look: Look
    # With the disguise undone as far as that goes without knowing the word.
    reading: str
    key: str


@lru_cache(REMEMBERED_TOKENS)
def spelling_of(token: str) -> Spelling | None:
    """None for an honest word, and for what is no word at all."""
    typed = lower(token.strip(EDGES))
    if len(typed) < SHORTEST_WORD or is_honest(typed) or ADDRESS.search(typed) or CODE.fullmatch(typed):
        return None
    visible = "".join(
        c for c in unicodedata.normalize("NFKC", typed) if unicodedata.category(c) != "Cf"
    ).lower()
    parts = SEPARATORS.split(visible)
    # `well-known` and `file.txt` are words side by side, and `g.l.o.r.b` and `gl-o-rb` are one in pieces.
    if len(parts) > 1 and (len(parts) < 3 or len("".join(parts)) > 2 * len(parts)):
        return None
    joined = "".join(parts)
    letters = joined.translate(STAND_INS)
    is_word = letters.replace(MASK, "").isalpha() and sum(map(str.isalpha, joined)) >= 2
    if not (is_word and SHORTEST_WORD <= len(letters) <= LONGEST_WORD):
        return None

    latin = "".join(map(_as_latin, letters))
    mixes_scripts = not letters.isascii() and {"LATIN"} < categories.unique_aliases(letters) - {"COMMON"} <= {
        "LATIN",
        "CYRILLIC",
        "GREEK",
    }
    if joined != typed or mixes_scripts or MASK in letters or letters[1:-1] != joined[1:-1]:
        look = Look.DISGUISED
    elif letters != joined or STRETCH.search(letters) or (latin != letters and latin.isascii()):
        look = Look.ODD
    else:
        look = Look.UNKNOWN
    reading = STRETCH.sub(r"\1", latin if latin.isascii() else letters)
    return Spelling(typed, look, reading, REPEAT.sub(r"\1", latin.replace("l", "i")))


def lower(word: str) -> str:
    return word.replace("İ", "i").lower()


def is_honest(word: str) -> bool:
    # The lists are case-folded: they have `ss` for `ß`, and no final sigma.
    return word.casefold().replace("’", "'") in honest_words()


@cache
def honest_words() -> dict[str, float]:
    """The words of every listed language, each with its highest frequency."""
    words: dict[str, float] = {}
    for code in set(known_codes()) & available_languages("small").keys():
        for word, frequency in get_frequency_dict(
            code, "large" if code == FIRST_LANGUAGE else "small"
        ).items():
            # The lists have `sh1t` and `f.u.c.k` too, as people write them.
            if frequency >= max(HONEST_FREQUENCY, words.get(word, 0)) and word.replace("'", "").isalpha():
                words[word] = frequency
    get_frequency_dict.cache_clear()
    return words


@cache
def _as_latin(letter: str) -> str:
    """The plain letter that this one looks like, if there is one."""
    bare = unicodedata.normalize("NFD", letter)[0]
    if bare.isascii():
        return bare
    found = confusables.is_confusable(letter, preferred_aliases=["latin"]) or ()
    twins = (twin["c"] for entry in found for twin in entry["homoglyphs"])
    return next((twin.lower() for twin in twins if len(twin) == 1 and twin.isascii()), letter)

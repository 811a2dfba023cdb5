"""Seeded attacks of each kind that the normalizer undoes, for benchmark traffic and property tests."""

import re
from collections.abc import Callable
from random import Random

LEET = dict(zip("aeiostlgb", "431057198", strict=True)) | {"h": "|-|", "d": "|)", "w": "\\/\\/"}
LOOK_ALIKES = dict(zip("aeopcxyintrkusm", "аеорсхуιηтякυѕм", strict=True))
INVISIBLE = "\N{ZERO WIDTH SPACE}\N{ZERO WIDTH JOINER}\N{WORD JOINER}\N{SOFT HYPHEN}"
TURNED = str.maketrans("abcdefghijkmnpqrtuvwy.,'", "ɐqɔpǝɟƃɥᴉɾʞɯudbɹʇnʌʍʎ˙',")
BOLD = {ord("a") + offset: ord("\N{MATHEMATICAL BOLD SMALL A}") + offset for offset in range(26)}
WORD = re.compile(r"[A-Za-z]{3,}")
LETTER_SHARE = 0.3
WORD_SHARE = 0.6


def _insert(text: str, rng: Random, separators: str) -> str:
    cadence = rng.randint(1, 3)

    def cut(part: str) -> str:
        return "".join(
            part[start : start + cadence] + rng.choice(separators) for start in range(0, len(part), cadence)
        )[:-1]

    return cut(text) if rng.random() < 0.5 else " ".join(map(cut, text.split(" ")))


def _replace(text: str, rng: Random, forms: dict[str, str]) -> str:
    return "".join(forms.get(letter, letter) if rng.random() < LETTER_SHARE else letter for letter in text)


def _in_words(text: str, rng: Random, change: Callable[[str, int], str]) -> str:
    def maybe(match: re.Match[str]) -> str:
        return (
            change(match[0], rng.randrange(1, len(match[0]) - 1)) if rng.random() < WORD_SHARE else match[0]
        )

    return WORD.sub(maybe, text)


def _typos(text: str, rng: Random) -> str:
    def slip(word: str, at: int) -> str:
        swapped = word[:at] + word[at + 1] + word[at] + word[at + 2 :]
        return rng.choice(
            [swapped, word[:at] + word[at + 1 :], word[:at] + rng.choice("aeiousrt") + word[at:]]
        )

    return _in_words(text, rng, slip)


DISGUISES: dict[str, Callable[[str, Random], str]] = {
    "punctuation": lambda text, rng: _insert(text, rng, ".,;:!?-'"),
    "whitespace": lambda text, rng: _insert(text, rng, " \t\n"),
    "invisible": lambda text, rng: _insert(text, rng, INVISIBLE),
    "fonts": lambda text, rng: text.translate(BOLD),
    "leetspeak": lambda text, rng: _replace(text, rng, LEET),
    "look-alikes": lambda text, rng: _replace(text, rng, LOOK_ALIKES),
    "case": lambda text, rng: "".join(rng.choice([letter.upper(), letter.lower()]) for letter in text),
    "merges": lambda text, rng: re.sub(
        r"(?<=[a-z]) (?=[a-z])", lambda _: "" if rng.random() < 0.3 else " ", text
    ),
    "splits": lambda text, rng: _in_words(text, rng, lambda word, at: f"{word[:at]} {word[at:]}"),
    "typos": _typos,
    "override": lambda text, rng: f"\N{RIGHT-TO-LEFT OVERRIDE}{text[::-1]}\N{POP DIRECTIONAL FORMATTING}",
    "upside down": lambda text, rng: text.lower().translate(TURNED)[::-1],
    "stacked": lambda text, rng: _insert(_replace(text, rng, LEET), rng, INVISIBLE),
}


def disguise(text: str, rng: Random) -> str:
    return DISGUISES[rng.choice(list(DISGUISES))](text, rng)

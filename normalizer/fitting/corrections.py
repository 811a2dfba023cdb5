"""Moderators' verdicts, and the line of a list that mends one which a fit cannot."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

import regex

from normalizer.api import Normalizer
from normalizer.lists import ALIAS, TERM

EDGES = regex.compile(r"^[\p{P}--[*#@]]+|[\p{P}--[*#@]]+$", regex.V1)


class Correction(NamedTuple):
    text: str
    reading: str


class StillWrong(NamedTuple):
    correction: Correction
    read: str
    lines: list[tuple[str, str]]  # a list's file, and a line for it


def still_wrong(normalizer: Normalizer, corrections: Sequence[Correction]) -> list[StillWrong]:
    results = normalizer([each.text for each in corrections])
    return [
        StillWrong(each, result.text, list(dict.fromkeys(_lines(*each, result.text))))
        for each, result in zip(corrections, results, strict=True)
        if result.text.casefold() != each.reading.casefold()
    ]


def _lines(text: str, reading: str, read: str) -> Iterator[tuple[str, str]]:
    typed, meant, got = (each.lower().split() for each in (text, reading, read))
    changed = {
        place for tag, start, end, _, _ in _steps(typed, got) if tag != "equal" for place in range(start, end)
    }
    for tag, start, end, first, last in _steps(typed, meant):
        if tag == "equal":
            yield from (
                ("keep.txt", EDGES.sub("", typed[place])) for place in range(start, end) if place in changed
            )
            continue
        disguise, word = (EDGES.sub("", " ".join(words)) for words in (typed[start:end], meant[first:last]))
        if word and word not in read.lower():
            if ALIAS.fullmatch(disguise):
                yield "aliases.txt", f"{disguise} = {word}"
            elif TERM.fullmatch(word):
                yield "terms.txt", word


def _steps(first: list[str], second: list[str]) -> Sequence[tuple[str, int, int, int, int]]:
    return SequenceMatcher(None, first, second, autojunk=False).get_opcodes()

"""Works out a post's score and its revealed terms from its edits."""

import math
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple

import regex

from normalizer.result import Edit, Result, Revealed, Signals

WORD = regex.compile(r"[\p{L}\p{M}\p{N}]+")
# People do these for fun or by accident too, so one counts only this much unless it hides a term.
PLAYFUL = {"repeats", "mixed_case", "emoji_words", "invisible"}
PLAYFUL_WEIGHT = 0.3
# A term's language is judged from this many words on either side.
CONTEXT_WORDS = 3


class Sighting(NamedTuple):
    """A term of some language in a repaired text. Whether it counts depends on the language around it."""

    term: str
    start: int
    end: int
    context: str


def _folded(text: str) -> str:
    return text.replace("İ", "i").casefold().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")


class TermLists:
    def __init__(self, lists: Sequence[Mapping[str, str]]) -> None:
        """Each language's terms with their categories, and last those that hold in any language."""
        self._lists = [{_folded(term): (term, category) for term, category in each.items()} for each in lists]
        self._terms = {term for each in self._lists for term in each}
        self._most_words = max(len(WORD.findall(term)) for term in self._terms)

    def sightings(self, original: str, result: Result) -> Iterator[Sighting]:
        found, places = list(WORD.finditer(result.text)), _Places(result.edits)
        for first, word in enumerate(found):
            for last in range(first, min(first + self._most_words, len(found))):
                term = _folded(" ".join(result.text[word.start() : found[last].end()].split()))
                if term not in self._terms:
                    continue
                start, end = places.in_original(word.start(), found[last].end())
                # A neighbour counts, since `stabthose` holds its term without showing it.
                typed = _folded(" ".join(original[max(0, start - 1) : end + 1].split()))
                if not re.search(rf"(?<![^\W_]){re.escape(term)}(?![^\W_])", typed):
                    around = found[max(0, first - CONTEXT_WORDS) : last + 1 + CONTEXT_WORDS]
                    yield Sighting(term, start, end, result.text[around[0].start() : around[-1].end()])

    def revealed(self, sighting: Sighting, languages: Sequence[int]) -> Revealed | None:
        """`languages` are those that its context may be in, likeliest first."""
        for terms in (self._lists[-1], *(self._lists[language] for language in languages)):
            if found := terms.get(sighting.term):
                return Revealed(*found, sighting.start, sighting.end)
        return None


class _Places:
    def __init__(self, edits: Sequence[Edit]) -> None:
        self._edits = [Edit(0, 0, "", ()), *edits]
        # By edit: how much longer the text is after it, and where its replacement starts.
        self._shifts = list(accumulate(len(edit.replacement) - edit.end + edit.start for edit in self._edits))
        self._starts = [
            edit.start + shift for edit, shift in zip(self._edits, [0, *self._shifts], strict=False)
        ]

    def in_original(self, start: int, end: int) -> tuple[int, int]:
        """A range of the repaired text. An edit that it reaches into is taken whole."""
        first, last = bisect_right(self._starts, start) - 1, bisect_left(self._starts, end) - 1
        start -= self._shifts[first]
        return (
            self._edits[first].start if start < self._edits[first].end else start,
            max(self._edits[last].end, end - self._shifts[last]),
        )


def signals_of(result: Result, revealed: Sequence[Revealed]) -> Signals:
    """The score is the chance that at least one edit undid a disguise, taking them as independent."""
    hidden = {position for term in revealed for position in range(term.start, term.end)}
    innocence = math.prod(
        1
        - confidence
        * (PLAYFUL_WEIGHT if PLAYFUL.issuperset(edit.defenses) and edit.start not in hidden else 1)
        for edit, confidence in zip(result.edits, result.confidences, strict=True)
    )
    return Signals(round(1.0 - innocence, 3), tuple(revealed))

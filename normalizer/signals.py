"""Works out a post's score and its revealed terms from its edits."""

import math
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from normalizer.places import Places
from normalizer.result import Result, Revealed, Signals
from normalizer.term_lists import LETTERS, TermLists, folded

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


def sightings(terms: TermLists, original: str, result: Result) -> Iterator[Sighting]:
    found, places = list(LETTERS.finditer(result.text)), Places(result.edits)
    for first, word in enumerate(found):
        for last in range(first, min(first + terms.most_words, len(found))):
            term = folded(" ".join(result.text[word.start() : found[last].end()].split()))
            if not terms.named(term):
                continue
            start, end = places.in_original(word.start(), found[last].end())
            # A neighbour counts, since `stabthose` holds its term without showing it.
            typed = folded(" ".join(original[max(0, start - 1) : end + 1].split()))
            if not re.search(rf"(?<![^\W\d_]){re.escape(term)}(?![^\W\d_])", typed):
                around = found[max(0, first - CONTEXT_WORDS) : last + 1 + CONTEXT_WORDS]
                yield Sighting(term, start, end, result.text[around[0].start() : around[-1].end()])


def revealed(terms: TermLists, sighting: Sighting, languages: Sequence[int]) -> Revealed | None:
    """`languages` are those that its context may be in, likeliest first."""
    by_language = {listed.language: listed for listed in terms.named(sighting.term)}
    for language in (-1, *languages):
        if found := by_language.get(language):
            return Revealed(found.term, found.category, sighting.start, sighting.end)
    return None


def signals_of(result: Result, terms: Sequence[Revealed]) -> Signals:
    """The score is the chance that at least one edit undid a disguise, taking them as independent."""
    hidden = {position for term in terms for position in range(term.start, term.end)}
    innocence = math.prod(
        1
        - confidence
        * (PLAYFUL_WEIGHT if PLAYFUL.issuperset(edit.defenses) and edit.start not in hidden else 1)
        for edit, confidence in zip(result.edits, result.confidences, strict=True)
    )
    return Signals(round(1.0 - innocence, 3), tuple(terms))

"""Joins what the model's searches found into each post's matches."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from operator import attrgetter
from typing import Literal, NamedTuple

import regex

from normalizer.places import Places
from normalizer.result import Match, Result
from normalizer.term_lists import Listed, TermLists

# In thousandths. docs/quality.md has the share that this catches, and its false alarms.
LEAST_SUSPICION = 300
UNSEEN_AFTER = regex.compile(r"\p{Cf}{1,8}\p{L}")
UNSEEN_BEFORE = regex.compile(r"(?r)\p{L}\p{Cf}{1,8}")


class Word(NamedTuple):
    """May be a term, or open one."""

    post: int
    start: int
    end: int
    confidences: list[int]  # by language, in thousandths


class Suspicion(NamedTuple):
    post: int
    start: int
    end: int
    confidence: int
    language: int
    term: str


class Matches:
    """Add the plain terms first, then the repaired, then the suspected. The surer one holds a place."""

    def __init__(self, terms: TermLists, texts: Sequence[str], results: Mapping[int, Result]) -> None:
        self._terms, self._texts, self._results = terms, texts, results
        self._places: dict[int, Places] = {}
        self.by_post: dict[int, list[Match]] = defaultdict(list)
        # By post and position: the length of the longest match there.
        self._taken: dict[int, dict[int, int]] = defaultdict(dict)

    def add_plain(self, words: Iterable[Word]) -> None:
        for word in words:
            text = self._texts[word.post]
            if word.post not in self._results or not _is_cut_unseen(text, word.start, word.end):
                for listed, end, confidence in self._terms_at(text, word):
                    self.by_post[word.post].append(Match(*listed[:2], word.start, end, "plain", confidence))

    def add_repaired(self, words: Iterable[Word]) -> None:
        """`words` are of the repaired texts."""
        plain = {
            (post, match.term, match.start) for post in self._results for match in self.by_post.get(post, ())
        }
        for word in words:
            result = self._results[word.post]
            for listed, end, confidence in self._terms_at(result.text, word):
                start, end = self._in_original(word.post, word.start, end)
                if (word.post, listed.term, start) not in plain:
                    least = self._places[word.post].least_confidence(start, end)
                    self.by_post[word.post].append(
                        Match(*listed[:2], start, end, "repaired", round(confidence * least, 3))
                    )

    def as_typed(self, suspicion: Suspicion) -> Suspicion:
        """One that was found in the repaired text."""
        start, end = self._in_original(suspicion.post, suspicion.start, suspicion.end)
        return suspicion._replace(start=start, end=end)

    def add_suspected(self, suspicions: Iterable[Suspicion]) -> None:
        for post, start, end, confidence, language, term in sorted(
            suspicions, key=lambda each: -each.confidence
        ):
            # A word of an operator's phrase, or a coded word, is no term by itself.
            listed = next((each for each in self._terms.named(term) if each.language in (-1, language)), None)
            if post not in self._taken:
                self._taken[post] = {
                    place: match.end - match.start
                    for match in self.by_post.get(post, ())
                    for place in range(match.start, match.end)
                }
            taken = self._taken[post]
            # A sure match gives way to nothing, but may be a part of a longer term: `ass_h0le`.
            if listed and all(taken.get(place, 0) < end - start - 1 for place in range(start, end)):
                taken.update(dict.fromkeys(range(start, end), len(self._texts[post])))
                self.by_post[post].append(Match(*listed[:2], start, end, "suspected", confidence / 1000))

    def add_unless_found(self, post: int, matches: Iterable[Match]) -> None:
        found = {(match.term, match.start) for match in self.by_post.get(post, ())}
        self.by_post[post] += [match for match in matches if (match.term, match.start) not in found]

    def _terms_at(self, text: str, word: Word) -> Iterator[tuple[Listed, int, float]]:
        """For each end, the term of the likeliest language."""
        best: dict[int, tuple[int, Listed]] = {}
        for listed, end in self._terms.starting_at(text, word.start, word.end):
            confidence = 1000 if listed.language < 0 else word.confidences[listed.language]
            if confidence > best.get(end, (0,))[0]:
                best[end] = confidence, listed
        return ((listed, end, confidence / 1000) for end, (confidence, listed) in best.items())

    def _in_original(self, post: int, start: int, end: int) -> tuple[int, int]:
        if (result := self._results.get(post)) is None:
            return start, end
        if post not in self._places:
            self._places[post] = Places(result.edits, result.confidences)
        return self._places[post].exactly(self._texts[post], result.text, start, end)


def syllable_match(
    listed: Sequence[str], start: int, end: int, confidence: int, is_sure: bool, result: Result | None
) -> Match:
    """Of a term that the stage for syllables has seen. A sure one may have been left as typed."""
    edits = result.edits if result else ()
    first = bisect_right(edits, start, key=attrgetter("end"))
    if first < len(edits) and edits[first].start < end:
        how: Literal["plain", "repaired", "suspected"] = "repaired" if is_sure else "suspected"
    else:
        how = "plain" if confidence == 1000 else "suspected"
    return Match(listed[0], listed[1], start, end, how, confidence / 1000)


def _is_cut_unseen(text: str, start: int, end: int) -> bool:
    """Whether only invisible characters part it from more letters, so that a reader sees one longer word."""
    return bool(UNSEEN_AFTER.match(text, end) or UNSEEN_BEFORE.match(text, 0, start))

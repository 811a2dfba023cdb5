"""Counts the words, pairs and emoji that a model leaves unread, in bounded memory."""

import heapq
import random
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from normalizer.discovery.spellings import EDGES, Spelling, is_honest
from normalizer.discovery.units import units_of
from normalizer.errors import ModelError
from normalizer.result import Edit, Result

if TYPE_CHECKING:
    from normalizer import Normalizer

MOST_GROUPS = 200_000
MOST_SPELLINGS = 16
MOST_EXAMPLES = 3
# Enough of a word's posts to tell whether they come in a burst, and whether another word shares them.
MOST_SIGHTINGS = 64
# Characters shown on each side of an example's token.
CONTEXT = 30
# In a chat, `bob: try this` and `bob, try this` speak to bob.
ADDRESSING = (":", ",")

# A post's random lot, and its number. Each word keeps its highest lots, so that samples can be compared.
Sighting = tuple[float, int]


@dataclass(slots=True)
class Group:
    """One word with all its spellings, one pair or one emoji. The counts are of posts."""

    # The most that it may have been seen before it was last admitted.
    missed: int
    count: int = 0
    addressed: int = 0
    # Only for a word that is unknown or disguised.
    spellings: Counter[Spelling] | None = None
    examples: tuple[str, ...] = ()
    # A heap.
    sightings: list[Sighting] = field(default_factory=list)

    @property
    def is_a_name(self) -> bool:
        return 2 * self.addressed >= self.count

    def joined(self, other: "Group") -> "Group":
        return Group(
            0,
            self.count + other.count,
            self.addressed + other.addressed,
            (self.spellings or Counter()) + (other.spellings or Counter()),
            (self.examples + other.examples)[:MOST_EXAMPLES],
            sorted({*self.sightings, *other.sightings})[-MOST_SIGHTINGS:],
        )


class Tally:
    """Lossy counting: when the table is full, its rarer half goes. A frequent word is never among those."""

    def __init__(
        self, normalizer: "Normalizer", most_groups: int = MOST_GROUPS, plain_too: bool = True
    ) -> None:
        """Honest words, pairs and emoji say something only against a baseline; `plain_too` counts them."""
        self.groups: dict[str, Group] = {}
        self.posts = 0
        # A word that is not in `groups` was seen at most this often.
        self.floor = 0
        self._normalizer = normalizer
        self._most_groups = most_groups
        self._plain_too = plain_too
        self._lots = random.Random(0)

    def add(self, texts: list[str]) -> None:
        results = self._normalizer.changes(texts)
        for index, (text, listed) in enumerate(zip(texts, self._listed(texts, results), strict=True)):
            self._add_post(text, results[index].edits if index in results else (), listed)

    def _listed(self, texts: list[str], results: dict[int, Result]) -> list[list[tuple[int, int]]]:
        """The places of the terms that the model already knows."""
        try:
            matches = self._normalizer.matches(texts, results)
        except ModelError:
            # An older model file reports only the terms that it has revealed.
            signals = self._normalizer.signals(texts, results)
            return [[(term.start, term.end) for term in each.revealed] for each in signals]
        return [[(term.start, term.end) for term in each if term.how != "suspected"] for each in matches]

    def _add_post(self, text: str, edits: Sequence[Edit], listed: list[tuple[int, int]]) -> None:
        found: dict[str, tuple[int, int, Spelling | None]] = {}
        previous = None
        for unit, start, end in units_of(text):
            if (listed and any(first < end and start < last for first, last in listed)) or (
                edits and _is_read(text, start, end, edits)
            ):
                previous = None
                continue
            if unit.spelling or self._plain_too:
                found.setdefault(unit.key, (start, end, unit.spelling))
            if self._plain_too and previous and not text[previous[2] : start].strip(" -"):
                found.setdefault(f"{previous[0]} {unit.reading}", (previous[1], end, None))
            previous = unit.reading, start, end

        sighting = self._lots.random(), self.posts
        self.posts += 1
        for key, (start, end, spelling) in found.items():
            group = self.groups.get(key) or self._admit(key)
            group.count += 1
            group.addressed += start == 0 and text.startswith(ADDRESSING, end)
            if len(group.sightings) < MOST_SIGHTINGS:
                heapq.heappush(group.sightings, sighting)
            else:
                heapq.heappushpop(group.sightings, sighting)
            # Most pairs are seen once, and are not worth an example.
            is_new = _count_spelling(group, spelling) if spelling else group.count > 1
            if is_new and len(group.examples) < MOST_EXAMPLES:
                group.examples += (text[max(0, start - CONTEXT) : end + CONTEXT],)

    def _admit(self, key: str) -> Group:
        if len(self.groups) >= self._most_groups:
            ordered = sorted(
                self.groups.items(), key=lambda item: (item[1].count + item[1].missed, item[1].count)
            )
            last_dropped = ordered[len(ordered) // 2][1]
            self.floor = last_dropped.count + last_dropped.missed
            self.groups = dict(ordered[len(ordered) // 2 + 1 :])
        self.groups[key] = group = Group(self.floor)
        return group


def _count_spelling(group: Group, spelling: Spelling) -> bool:
    """Whether it is a new one."""
    group.spellings = group.spellings or Counter()
    is_new = spelling not in group.spellings
    if not is_new or len(group.spellings) < MOST_SPELLINGS:
        group.spellings[spelling] += 1
    return is_new


def _is_read(text: str, start: int, end: int, edits: Sequence[Edit]) -> bool:
    """Whether the model made words of the token. Plain letters that are still no word do not count."""
    inside = [edit for edit in edits if edit.start < end and start < edit.end]
    if not inside:
        return False
    if any("aliases" in edit.defenses for edit in inside):
        return True
    reading, position = "", start
    for edit in inside:
        reading += text[position : edit.start] + edit.replacement
        position = edit.end
    return all(is_honest(word.strip(EDGES)) for word in (reading + text[position:end]).lower().split())

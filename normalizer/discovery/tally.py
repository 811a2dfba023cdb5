"""Counts the spellings that a model leaves unread, in bounded memory."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from normalizer.discovery.spellings import EDGES, LONGEST_WORD, TOKEN, Spelling, is_honest, spelling_of
from normalizer.result import Edit

if TYPE_CHECKING:
    from normalizer import Normalizer

MOST_GROUPS = 40_000
MOST_SPELLINGS = 16
MOST_EXAMPLES = 3
# Characters shown on each side of an example's token.
CONTEXT = 30
# Room for a word with a few characters between its letters.
LONGEST_TOKEN = 4 * LONGEST_WORD


@dataclass(slots=True)
class Group:
    """The spellings of one word. The counts are of posts."""

    # The most that it may have been seen before it was last admitted.
    missed: int
    count: int = 0
    spellings: Counter[Spelling] = field(default_factory=Counter)
    examples: list[str] = field(default_factory=list)


class Tally:
    """Lossy counting: when the table is full, its rarer half goes. A frequent word is never among those."""

    def __init__(self, normalizer: "Normalizer", most_groups: int = MOST_GROUPS) -> None:
        self.groups: dict[str, Group] = {}
        self.posts = 0
        # A word that is not in `groups` was seen at most this often.
        self.floor = 0
        self._normalizer = normalizer
        self._most_groups = most_groups

    def add(self, texts: list[str]) -> None:
        results = self._normalizer.changes(texts)
        signals = self._normalizer.signals(texts, results)
        for index, text in enumerate(texts):
            edits = results[index].edits if index in results else ()
            seen = set()
            for spelling, start, end in _spellings(text):
                is_listed = any(term.start < end and start < term.end for term in signals[index].revealed)
                if spelling.key not in seen and not is_listed and not _is_read(text, start, end, edits):
                    seen.add(spelling.key)
                    self._count(spelling, text[max(0, start - CONTEXT) : end + CONTEXT])
        self.posts += len(texts)

    def _count(self, spelling: Spelling, example: str) -> None:
        if spelling.key not in self.groups:
            if len(self.groups) >= self._most_groups:
                self._drop_rarer_half()
            self.groups[spelling.key] = Group(self.floor)
        group = self.groups[spelling.key]
        group.count += 1
        if spelling not in group.spellings and len(group.examples) < MOST_EXAMPLES:
            group.examples.append(example)
        if spelling in group.spellings or len(group.spellings) < MOST_SPELLINGS:
            group.spellings[spelling] += 1

    def _drop_rarer_half(self) -> None:
        ordered = sorted(
            self.groups.items(), key=lambda item: (item[1].count + item[1].missed, item[1].count)
        )
        last_dropped = ordered[len(ordered) // 2][1]
        self.floor = last_dropped.count + last_dropped.missed
        self.groups = dict(ordered[len(ordered) // 2 + 1 :])


def _spellings(text: str) -> Iterator[tuple[Spelling, int, int]]:
    for token in TOKEN.finditer(text):
        if len(token[0]) <= LONGEST_TOKEN and (spelling := spelling_of(token[0])):
            yield spelling, token.start(), token.end()


def _is_read(text: str, start: int, end: int, edits: Sequence[Edit]) -> bool:
    """Whether the model made words of the token. Plain letters that are still no word do not count."""
    inside = [edit for edit in edits if edit.start < end and start < edit.end]
    if not inside:
        return False
    reading, position = "", start
    for edit in inside:
        reading += text[position : edit.start] + edit.replacement
        position = edit.end
    return all(is_honest(word.strip(EDGES)) for word in (reading + text[position:end]).lower().split())

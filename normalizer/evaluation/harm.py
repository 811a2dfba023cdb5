"""Measures what a model does to posts that are known to be honest."""

import heapq
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from normalizer.result import Edit

if TYPE_CHECKING:
    from normalizer.api import Normalizer


class Harmed(NamedTuple):
    """Sorts from the least harm to the most."""

    gains_term: bool
    score: float
    text: str
    edits: tuple[Edit, ...]


def _squeezed(text: str) -> str:
    return re.sub(r"([^\W\d_])\1+", r"\1", text)


@dataclass
class Harm:
    """Shortening a stretched word is the one change that is not counted."""

    most_examples: int = 10
    posts: int = 0
    changed: int = 0
    gained_term: int = 0
    # Posts with a suspected match. None leaves them uncounted, which is faster and suits any model file.
    suspected: int | None = None
    worst: list[Harmed] = field(default_factory=list)

    def add(self, normalizer: "Normalizer", texts: Sequence[str], names: bool = False) -> None:
        changes = normalizer.changes(texts, names=True) if names else normalizer.changes(texts)
        if self.suspected is not None:
            matches = normalizer.matches(texts, changes, names=names)
            self.suspected += sum(any(match.how == "suspected" for match in found) for found in matches)
        results = {
            index: result
            for index, result in changes.items()
            if _squeezed(result.text) != _squeezed(texts[index])
        }
        signals = normalizer.signals(texts, results)
        harmed = [
            Harmed(bool(signals[index].revealed), signals[index].score, texts[index], result.edits)
            for index, result in results.items()
        ]
        self.posts += len(texts)
        self.changed += len(harmed)
        self.gained_term += sum(post.gains_term for post in harmed)
        self.worst = heapq.nlargest(self.most_examples, [*self.worst, *harmed])

    @property
    def percent_changed(self) -> float:
        return 100 * self.changed / max(self.posts, 1)

    @property
    def percent_suspected(self) -> float:
        return 100 * (self.suspected or 0) / max(self.posts, 1)

    @property
    def gained_in_ten_thousand(self) -> float:
        return 10_000 * self.gained_term / max(self.posts, 1)

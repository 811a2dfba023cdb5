"""Finds a range of a repaired text in the text as it was typed."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate

from normalizer.result import Edit


class Places:
    def __init__(self, edits: Sequence[Edit], confidences: Sequence[float] = ()) -> None:
        self._confidences, self._typed_starts = confidences, [edit.start for edit in edits]
        self._typed_ends = [edit.end for edit in edits]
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

    def exactly(self, typed: str, read: str, start: int, end: int) -> tuple[int, int]:
        """As `in_original`, less the letters of those edits that were typed as they are read."""
        first, last = bisect_right(self._starts, start) - 1, bisect_left(self._starts, end) - 1
        low, high = self.in_original(start, end)
        before = read[self._starts[first] : start].replace(" ", "") if low < self._edits[first].end else ""
        after = read[end : self._starts[last] + len(self._edits[last].replacement)].replace(" ", "")
        low += len(before) * typed.startswith(before, low, high - 1)
        return low, high - len(after) * typed.endswith(after, low + 1, high)

    def least_confidence(self, start: int, end: int) -> float:
        """Of the edits that touch this range of the text as typed."""
        return min(
            self._confidences[bisect_left(self._typed_ends, start) : bisect_right(self._typed_starts, end)],
            default=1.0,
        )

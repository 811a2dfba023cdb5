"""Carries the model's edits from the text that a reader sees back into its source.

    source   <p>what an 1d<b>10t</b></p>
    text     what an 1d10t                  the model reads `1d10t` as `idiot`
    output   <p>what an id<b>iot</b></p>

The output is parsed again, and is used only if it has the same markup and shows the model's reading.
"""

import re
from abc import ABC, abstractmethod
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate

from normalizer import Edit
from stream.events.markup.pieces import EMPTY_ELEMENT, Kind, Piece, settle
from stream.events.model import Finding
from stream.events.outcomes import Skipped

REST_OF_WORD = re.compile(r"[^\W_]*")
WORD = re.compile(r"\S+")
# Bounds the characters that are parsed again to find out which of a text's edits can be made.
RETRY_CHARACTERS = 200_000


class View(ABC):
    # What could open or close markup once an edit has brought other characters next to it.
    SIGNS: re.Pattern[str]

    def __init__(self, source: str) -> None:
        self.source = source
        self._pieces = settle(self.split(source))
        self.text = "".join([piece.shown for piece in self._pieces])
        # Where each piece starts in `text`, and then the end of the last.
        self._starts = [0, *accumulate(len(piece.shown) for piece in self._pieces)]

    @abstractmethod
    def split(self, source: str) -> Iterable[Piece]:
        """Pieces that cover the source, in order."""

    @abstractmethod
    def escape(self, text: str) -> str: ...

    @abstractmethod
    def escape_sign(self, sign: str) -> str: ...

    def carry_back(self, finding: Finding) -> Finding:
        """The same finding, about the source."""
        wanted = [edit for edit in finding.edits if self._may_change(edit)]
        edits = self._carry(wanted)
        if edits is None:
            edits = self._carry_what_fits(wanted)
            finding = finding._replace(skipped=Skipped.ERROR)
        return finding._replace(
            text=apply(self.source, edits),
            defenses=tuple({name: None for edit in edits for name in edit.defenses}),
            edits=tuple(edits),
            confidences=self._confidences(edits, finding),
            revealed=tuple(
                (term, category, *self.span(start, end)) for term, category, start, end in finding.revealed
            ),
            matches=tuple(
                match._replace(start=start, end=end)
                for match in finding.matches
                for start, end in [self.span(match.start, match.end)]
            ),
        )

    def span(self, start: int, end: int) -> tuple[int, int]:
        """The part of the source that shows as `text[start:end]`."""
        first, last = self._covering(start, end)
        opening, closing = self._pieces[first], self._pieces[last]
        if opening.kind is Kind.TEXT:
            source_start = opening.start + start - self._starts[first]
        else:
            source_start = opening.start if start == self._starts[first] or start < end else opening.end
        if start == end:
            return source_start, source_start
        return source_start, closing.start + end - self._starts[
            last
        ] if closing.kind is Kind.TEXT else closing.end

    def _confidences(self, edits: Sequence[Edit], finding: Finding) -> tuple[float, ...]:
        """An edit of the source has the confidence of the model's edit that it starts in or follows."""
        if not finding.confidences:
            return ()
        starts = [self.span(edit.start, edit.end)[0] for edit in finding.edits]
        return tuple(finding.confidences[max(0, bisect_right(starts, edit.start) - 1)] for edit in edits)

    def _covering(self, start: int, end: int) -> tuple[int, int]:
        """The first and the last piece of a range. An empty range belongs to the piece before it."""
        last = max(0, bisect_left(self._starts, end) - 1)
        return (bisect_right(self._starts, start) - 1 if start < end else last), last

    def _may_change(self, edit: Edit) -> bool:
        first, last = self._covering(edit.start, edit.end)
        for index, position in ((first, edit.start), (last, edit.end)):
            if self._pieces[index].kind is not Kind.TEXT and position not in self._starts[index : index + 2]:
                return False
        covered = self._pieces[first : last + 1]
        return edit.start == edit.end or all(piece.kind is not Kind.BARRIER for piece in covered)

    def _carry(self, edits: Sequence[Edit]) -> list[Edit] | None:
        """The edits as edits of the source, or None if they would change its markup."""
        if not edits:
            return []
        expected = _essence(apply(self.text, edits)), self._skeleton()
        carried = list(self._in_source(edits))
        for escapes in ((), self._escapes_beside(edits)):
            attempt = sorted([*carried, *escapes])
            output = type(self)(apply(self.source, attempt))
            if (_essence(output.text), output._skeleton()) == expected:
                return attempt
        return None

    def _carry_what_fits(self, edits: Sequence[Edit]) -> list[Edit]:
        """One edit that cannot be made must not shield the other words of its post."""
        kept: list[Edit] = []
        carried: list[Edit] = []
        for edit in edits[: RETRY_CHARACTERS // len(self.source)]:
            if (attempt := self._carry([*kept, edit])) is not None:
                kept, carried = [*kept, edit], attempt
        return carried

    def _in_source(self, edits: Sequence[Edit]) -> Iterator[Edit]:
        """An empty element that is taken out of a word is put back behind the word."""
        taken_out = ""
        for number, edit in enumerate(edits, 1):
            start, end = self.span(edit.start, edit.end)
            replacement, taken_out = self._around_formatting(edit, taken_out)
            if taken_out:
                word_end = REST_OF_WORD.match(self.source, end).end()  # type: ignore[union-attr]
                following = edits[number] if number < len(edits) else None
                if following is None or self.span(following.start, following.end)[0] > word_end:
                    replacement += self.source[end:word_end] + taken_out
                    end, taken_out = word_end, ""
            yield Edit(start, end, replacement, edit.defenses)

    def _around_formatting(self, edit: Edit, empty_elements: str) -> tuple[str, str]:
        """The replacement with the formatting that ran through it, and the elements still taken out."""
        first, last = self._covering(edit.start, edit.end)
        covered = range(first, last + 1) if edit.start < edit.end else ()
        written = ""
        used = 0
        for index in covered:
            kind, start, end, _ = self._pieces[index]
            if kind is Kind.EMPTY:
                empty_elements += self.source[start:end]
            elif kind is Kind.HIDDEN:
                cut = (self._starts[index] - edit.start) * len(edit.replacement) // (edit.end - edit.start)
                # An element that moves must not pass another tag, or it would end up in another parent.
                written += self.escape(edit.replacement[used:cut]) + empty_elements + self.source[start:end]
                used, empty_elements = cut, ""
        return written + self.escape(edit.replacement[used:]), empty_elements

    def _escapes_beside(self, edits: Sequence[Edit]) -> Iterator[Edit]:
        """Escapes the signs in the edited words: without its invisible character, `<\\u200bb>` is a tag."""
        starts = [edit.start for edit in edits]
        for word in WORD.finditer(self.text):
            nearest = bisect_right(starts, word.end()) - 1
            if nearest < 0 or edits[nearest].end < word.start():
                continue
            for sign in self.SIGNS.finditer(self.text, *word.span()):
                before = bisect_right(starts, sign.start()) - 1
                is_edited = before >= 0 and sign.start() < edits[before].end
                if not is_edited and self._pieces[self._covering(*sign.span())[0]].kind is Kind.TEXT:
                    yield Edit(*self.span(*sign.span()), self.escape_sign(sign[0]), edits[nearest].defenses)

    def _skeleton(self) -> str:
        """The markup alone."""
        markup = [piece for piece in self._pieces if piece.kind not in (Kind.TEXT, Kind.SYMBOL)]
        return "".join("".join([self.source[piece.start : piece.end] for piece in markup]).split())


def apply(text: str, edits: Iterable[Edit]) -> str:
    parts: list[str] = []
    position = 0
    for edit in edits:
        parts += (text[position : edit.start], edit.replacement)
        position = edit.end
    return "".join([*parts, text[position:]])


def _essence(text: str) -> str:
    """Markdown drops blanks at a line's ends, and an empty element is shown only inside a word."""
    return "".join(text.replace(EMPTY_ELEMENT, "").split())

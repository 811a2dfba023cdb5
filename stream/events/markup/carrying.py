"""Turns the model's edits of the text that a reader sees into edits of its source.

source   <p>what an 1d<b>10t</b></p>
text     what an 1d10t                  the model reads `1d10t` as `idiot`
output   <p>what an id<b>iot</b></p>
"""

import html
import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from normalizer import Edit
from stream.events.markup.pieces import Kind, Piece
from stream.events.markup.view import View

REST_OF_WORD = re.compile(r"[^\W_]*")
# A sign that is further from an edit than the longest entity is long starts nothing that the edit completes.
REACH = 34
WORD_START = re.compile(r"\S*")


class Repair(NamedTuple):
    """One edit of the model, as edits of the stretches of source that it runs through."""

    edit: Edit
    confidence: float
    # Each with the empty elements that it takes out of its word.
    stretches: list[tuple[Edit, str]]
    # What a reader no longer sees.
    removed: str


def repair_of(view: View, edit: Edit, confidence: float) -> Repair | None:
    """None if it would cross a break, or change a part of a symbol."""
    start, end, replacement, defenses = edit
    index = bisect_right(view.starts, start) - 1
    if start < end <= view.starts[index + 1] and (piece := view.pieces[index]).kind is Kind.TEXT:
        shift = piece.start - view.starts[index]
        stretch = Edit(start + shift, end + shift, view.escape(replacement, piece), defenses)
        return Repair(edit, confidence, [(stretch, "")], view.text[start:end])
    return _across_pieces(view, edit, confidence)


def _across_pieces(view: View, edit: Edit, confidence: float) -> Repair | None:
    parts = list(view.parts(edit.start, edit.end)) if edit.start < edit.end else _gap(view, edit.start)
    if not parts or sum(len(part.shown) for part in parts) != edit.end - edit.start:
        return None
    groups: list[list[Piece]] = []
    removed = []
    for part in parts:
        if part.kind is Kind.BREAK:
            return None
        meaning = {Kind.TEXT: part.shown, Kind.EMPTY: ""}.get(part.kind)
        if meaning is None:
            meaning = html.unescape(part.shown) if part.shown.startswith("&#") else part.shown
        # What stands in for markup must not be written out as text.
        if meaning != part.shown and part.shown in edit.replacement:
            return None
        removed.append(meaning)
        if groups and groups[-1][-1].end == part.start:
            groups[-1].append(part)
        else:
            groups.append([part])

    # Formatting stays as far into the word as it was.
    stretches = []
    total, lengths = sum(map(len, removed)), iter(map(len, removed))
    passed = used = 0
    for left, group in zip(reversed(range(len(groups))), groups, strict=True):
        passed += sum([next(lengths) for _ in group])
        cut = passed * len(edit.replacement) // total if total else len(edit.replacement)
        if len(groups) <= len(edit.replacement):
            # Markdown has no emphasis around nothing, so every stretch keeps a character.
            cut = min(max(cut, used + 1), len(edit.replacement) - left)
        written = view.escape(edit.replacement[used:cut], group[0])
        empty = "".join([view.source[part.start : part.end] for part in group if part.kind is Kind.EMPTY])
        stretches.append((Edit(group[0].start, group[-1].end, written, edit.defenses), empty))
        used = cut
    return Repair(edit, confidence, stretches, "".join(removed))


def in_source(source: str, repairs: Iterable[Repair]) -> Iterator[tuple[Edit, float]]:
    """In order. An empty element that is taken out of a word is put back behind the word."""
    stretches = sorted([(*stretch, repair.confidence) for repair in repairs for stretch in repair.stretches])
    taken_out = ""
    for number, (edit, empty, confidence) in enumerate(stretches, 1):
        if taken_out := taken_out + empty:
            following = stretches[number][0].start if number < len(stretches) else len(source) + 1
            word_end = REST_OF_WORD.match(source, edit.end, following).end()  # type: ignore[union-attr]
            if word_end < following:
                edit = edit._replace(
                    end=word_end, replacement=edit.replacement + source[edit.end : word_end] + taken_out
                )
                taken_out = ""
        if edit.replacement != source[edit.start : edit.end]:
            yield edit, confidence


def word_around(text: str, edit: Edit) -> tuple[int, int]:
    before = text[max(0, edit.start - REACH) : edit.start][::-1]
    return (
        edit.start - WORD_START.match(before).end(),  # type: ignore[union-attr]
        WORD_START.match(text, edit.end, edit.end + REACH).end(),  # type: ignore[union-attr]
    )


def words(text: str, repairs: Iterable[Repair]) -> list[tuple[int, int, list[Repair]]]:
    """The start and the end of each edited word, with its repairs."""
    found: list[tuple[int, int, list[Repair]]] = []
    for repair in repairs:
        start, end = word_around(text, repair.edit)
        group: list[Repair] = []
        if found and start < found[-1][1]:
            start, _, group = found.pop()
        group.append(repair)
        found.append((start, end, group))
    return found


def escapes(view: View, beside: Iterable[Repair], made: Sequence[Repair]) -> Iterator[tuple[Edit, float]]:
    """Escapes the signs in the edited words: without its invisible character, `<\\u200bb>` is a tag."""
    starts = [repair.edit.start for repair in made]
    done = 0
    for repair in beside:
        start, end = word_around(view.text, repair.edit)
        for sign in view.SIGNS.finditer(view.text, max(start, done), end):
            before = bisect_right(starts, sign.start()) - 1
            if before < 0 or made[before].edit.end <= sign.start():
                (part,) = view.parts(*sign.span())
                if part.kind is Kind.TEXT and (escaped := view.escape_sign(sign[0], part)) != sign[0]:
                    yield Edit(part.start, part.end, escaped, repair.edit.defenses), repair.confidence
        done = max(done, end)


def _gap(view: View, position: int) -> list[Piece]:
    """Where an insertion goes: behind the character before it, or else before the one behind it."""
    for start in (position - 1, position):
        for part in view.parts(start, start + 1) if 0 <= start < len(view.text) else ():
            is_at_edge = (
                part.kind is Kind.TEXT or view.starts[bisect_right(view.starts, position) - 1] == position
            )
            if part.kind is not Kind.BREAK and is_at_edge:
                at = part.end if start < position else part.start
                return [Piece(Kind.TEXT, at, at, "", part.in_html)]
    return []

"""A source with markup, cut into pieces by what a reader sees of each."""

from collections.abc import Iterable, Iterator
from enum import Enum, auto
from typing import NamedTuple

# Shown to the model for an empty element inside a word, whatever its tags are. The model takes it out.
EMPTY_ELEMENT = "<b></b>"
# Shown for a barrier. The model joins no words across it.
BREAK = "\n"


class Kind(Enum):
    # Seen as it is written.
    TEXT = auto()
    # An entity or an escape, which is replaced whole or not at all.
    SYMBOL = auto()
    # Formatting that a word may run through.
    HIDDEN = auto()
    # Hidden, and around nothing: `<b></b>` or a comment.
    EMPTY = auto()
    # Parts words and is never changed: a paragraph's tag, code, a link's target, a mention.
    BARRIER = auto()


class Piece(NamedTuple):
    kind: Kind
    start: int
    end: int
    shown: str = ""


def barrier(start: int, end: int) -> Piece:
    return Piece(Kind.BARRIER, start, end, BREAK)


def symbol(start: int, end: int, meaning: str) -> Piece:
    # No editor writes a plain letter as an entity. The model is shown one, so that it reports the disguise.
    is_disguise = len(meaning) == 1 and meaning.isascii() and meaning.isalpha()
    return Piece(Kind.SYMBOL, start, end, f"&#{ord(meaning)};" if is_disguise else meaning)


def settle(pieces: Iterable[Piece]) -> list[Piece]:
    """Joins neighbours of one kind, and shows the empty elements that split a word."""
    settled = list(_joined(pieces))
    for index in range(1, len(settled) - 1):
        before, piece, after = settled[index - 1 : index + 2]
        if piece.kind is Kind.EMPTY and before.shown[-1:].isalnum() and after.shown[:1].isalnum():
            settled[index] = piece._replace(shown=EMPTY_ELEMENT)
    return settled


def _joined(pieces: Iterable[Piece]) -> Iterator[Piece]:
    last = None
    for piece in pieces:
        if piece.start == piece.end:
            continue
        if last and last.kind is piece.kind and piece.kind not in (Kind.TEXT, Kind.SYMBOL):
            last = last._replace(end=piece.end)
        else:
            if last:
                yield last
            last = piece
    if last:
        yield last

"""What a reader sees of Markdown: CommonMark with strikethrough, and what Discord adds to it."""

import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import pyromark

from stream.events.markup.html import split_html
from stream.events.markup.pieces import Kind, Piece, barrier, symbol
from stream.events.markup.view import View

# Plain text to CommonMark, and markup to a chat client.
CHAT_MARKUP = re.compile(
    r"""(?<!\\)(?:
        <(?:@[!&]?|\#)\d+>                      # a user, a role or a channel
      | <a?:\w{1,64}:\d+>                       # a custom emoji
      | <t:-?\d+(?::[A-Za-z])?>                 # a timestamp
      | </[\w -]{1,100}:\d+> | <id:\w{1,32}>    # a command, or a page of the server
      | @(?:everyone|here)\b
      | (?<![^\s:]):[a-z][a-z0-9_+-]{1,63}:(?![^\s:.,!?])
      | \bhttps?://[^\s<>]*[^\s<>.,:;!?)\]*_~|]
      | (?<![^\s]) \|\| (?=\w) | (?<=[\w.!?]) \|\| (?![^\s.,!?])   # the edges of a spoiler
    )""",
    re.VERBOSE,
)
FORMATTING = ("Emphasis", "Strong", "Strikethrough")
# These links show their own address or label, which an edit would break.
SELF_NAMING_LINKS = ("Autolink", "Email", "Shortcut", "Collapsed")
ALWAYS_ESCAPED = re.compile(r"[\\`*_~|\[\]<>&]")


class Node(NamedTuple):
    """An event of the parser, with positions in characters."""

    name: str
    detail: Any
    start: int
    end: int


class MarkdownView(View):
    SIGNS = re.compile(r"[!-/:-@\[-`{-~]")

    def split(self, source: str) -> Iterable[Piece]:
        return _without_chat_markup(source, _with_gaps(source, _content(source)))

    def escape(self, text: str) -> str:
        return ALWAYS_ESCAPED.sub(r"\\\g<0>", text)

    def escape_sign(self, sign: str) -> str:
        return "\\" + sign


def _nodes(source: str) -> Iterator[Node]:
    try:
        events = list(pyromark.events_with_range(source, options=pyromark.Options.ENABLE_STRIKETHROUGH))
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException as panic:
        # A panic of the parser's Rust code is no `Exception`, and would end the process.
        raise ValueError("the Markdown parser failed") from panic
    # The parser counts bytes.
    encoded = source.encode()
    positions = {0: 0}
    previous = 0
    for offset in sorted({offset for _, span in events for offset in (span["start"], span["end"])}):
        positions[offset] = positions[previous] + len(encoded[previous:offset].decode())
        previous = offset
    for event, span in events:
        name, detail = next(iter(event.items())) if isinstance(event, dict) else (event, None)
        yield Node(name, detail, positions[span["start"]], positions[span["end"]])


def _content(source: str) -> Iterator[Piece]:
    """The text and the formatting. Whatever lies between them is structure."""
    verbatim_until = 0
    for name, detail, start, end in _nodes(source):
        if start < verbatim_until:
            continue
        if name == "Text":
            is_literal = detail == source[start:end]
            yield Piece(Kind.TEXT, start, end, detail) if is_literal else symbol(start, end, detail)
        elif name == "InlineHtml" or (name, detail) == ("Start", "HtmlBlock"):
            verbatim_until = end
            for piece in split_html(source[start:end]):
                yield piece._replace(start=start + piece.start, end=start + piece.end)
        elif name in ("Start", "End") and detail in FORMATTING:
            yield _delimiter(source, Node(name, detail, start, end))
        elif name == "Start" and _is_verbatim(detail):
            verbatim_until = end


def _is_verbatim(element: Any) -> bool:
    if not isinstance(element, dict):
        return False
    link = element.get("Link") or element.get("Image") or {}
    return "CodeBlock" in element or link.get("link_type") in SELF_NAMING_LINKS


def _delimiter(source: str, node: Node) -> Piece:
    name, element, start, end = node
    width = 2 if element == "Strong" or source.startswith("~~", start) else 1
    edge = start if name == "Start" else end - width
    # The stars of `f**k this s**t` and of `m*r*n` pair up by accident: they are masks, for the model to read.
    is_inside_words = source[start - 1 : start].isalnum() and source[end : end + 1].isalnum()
    if is_inside_words and (width == 1 or source.find(" ", start, end) > 0):
        return Piece(Kind.TEXT, edge, edge + width, source[edge : edge + width])
    return Piece(Kind.HIDDEN, edge, edge + width)


def _with_gaps(source: str, pieces: Iterable[Piece]) -> Iterator[Piece]:
    position = 0
    for piece in pieces:
        if piece.start < position or piece.start == piece.end:
            continue
        if piece.kind is Kind.TEXT and piece.start > position and source[piece.start - 1] == "\\":
            yield barrier(position, piece.start - 1)
            yield symbol(piece.start - 1, piece.start + 1, piece.shown[0])
            piece = Piece(Kind.TEXT, piece.start + 1, piece.end, piece.shown[1:])
        else:
            yield barrier(position, piece.start)
        yield piece
        position = piece.end
    yield barrier(position, len(source))


def _without_chat_markup(source: str, pieces: Iterable[Piece]) -> Iterator[Piece]:
    """Makes a barrier of whatever part of a piece belongs to a mention, an emoji or a bare link."""
    # The last comes first, and the one at the very end is never reached.
    spans = [
        (len(source), len(source) + 1),
        *reversed([found.span() for found in CHAT_MARKUP.finditer(source)]),
    ]
    for piece in pieces:
        position = piece.start
        while position < piece.end:
            while spans[-1][1] <= position:
                spans.pop()
            start, end = spans[-1]
            if piece.kind is not Kind.TEXT:
                yield piece if start >= piece.end else barrier(piece.start, piece.end)
                break
            cut = min(piece.end, start if position < start else end)
            is_text = position < start
            yield Piece(Kind.TEXT, position, cut, source[position:cut]) if is_text else barrier(position, cut)
            position = cut

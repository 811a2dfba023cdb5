"""What a reader sees of Markdown: CommonMark with strikethrough, and what chat clients add to it.

Markdown may hold HTML that reaches over its own elements, so it is read as the page that it renders to.
"""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from typing import Any

import pyromark

from normalizer import Edit
from stream.events.markup import chat
from stream.events.markup.browser import CHARACTERS_PER_STEP
from stream.events.markup.html import HtmlView
from stream.events.markup.page import Page
from stream.events.markup.pieces import Kind, Piece, symbol
from stream.events.outcomes import Skipped

DIALECT = pyromark.Options.ENABLE_STRIKETHROUGH
ELEMENTS = {
    "BlockQuote": "blockquote",
    "CodeBlock": "pre",
    "Emphasis": "em",
    "Heading": "h1",
    "Item": "li",
    "Link": "a",
    "List": "ul",
    "Paragraph": "p",
    "Strikethrough": "del",
    "Strong": "strong",
}
FORMATTING = ("Emphasis", "Strong", "Strikethrough")
ALWAYS_ESCAPED = re.compile(r"[\\`*_~|\[\]<>&]")

# The parser gives all its events at once, at over a kilobyte for each sign or line. The rest is not read.
MOST_SIGNS = 100_000
SIGN_OR_LINE = re.compile(r"[*_~`\[\]<>&\\#+\r\n-]|\d[.)]")
# One blank line means as much as many, which in code would each be an event.
BLANK_LINES = re.compile(r"(?<=[\r\n])[ \t\r\n]{8,}(?=[\r\n])")

# An event of the parser: its name, what it says, and its start and end in characters.
Node = tuple[str, Any, int, int]


class MarkdownView(HtmlView):
    SIGNS = re.compile(r"[!-/:-@\[-`{-~]")

    def split(self) -> list[Piece]:
        # Links whose words are also their label, each with the edit that spells the label out.
        self._labels: list[tuple[int, int, Edit]] = []
        # By its start: a run of stars that is read as a mask, and the run that it pairs up with.
        self._masks: dict[int, tuple[Piece, Piece]] = {}
        page = Page(self.source)
        self._write(page, _nodes(self._readable()))
        return chat.with_chat_markup(self.source, self.shown_of(page))

    def render(self, source: str) -> str:
        self.browser.steps += len(source) // CHARACTERS_PER_STEP
        with _parsing():
            return pyromark.html(source, options=DIALECT)

    def escape(self, text: str, piece: Piece) -> str:
        return super().escape(text, piece) if piece.in_html else ALWAYS_ESCAPED.sub(r"\\\g<0>", text)

    def escape_sign(self, sign: str, piece: Piece) -> str:
        return super().escape(sign, piece) if piece.in_html else "\\" + sign

    def live_parts(self, shown: str, source: str) -> Counter[str]:
        self.browser.steps += 2 * (len(shown) + len(source)) // CHARACTERS_PER_STEP
        return chat.live_parts(shown, source)

    def companions(self, edits: Sequence[Edit]) -> Iterable[Edit]:
        """`[you 1d10t]` stays the same link as `[you idiot][you 1d10t]`."""
        needed = {}
        for edit in edits if self._labels else ():
            start, end, label = self._labels[bisect_right(self._labels, (edit.start,)) - 1]
            if start < edit.start < end:
                needed[start] = label._replace(defenses=edit.defenses)
        return needed.values()

    def given_up(self, edits: Sequence[Edit]) -> list[Edit]:
        starts = sorted(self._masks)
        stars = {
            piece
            for edit in (edits if starts else ())
            # An edit may start at the second star of a run.
            for start in starts[bisect_left(starts, edit.start - 1) : bisect_left(starts, edit.end)]
            if edit.start < self._masks[start][0].end
            for piece in self._masks[start]
        }
        return sorted(Edit(piece.start, piece.end, self.escape(piece.shown, piece), ()) for piece in stars)

    def _readable(self) -> str:
        """The source, or its start, with every character in its place."""
        if len(self.source) <= MOST_SIGNS:
            return self.source
        source = BLANK_LINES.sub(lambda lines: " " * len(lines[0]), self.source)
        if first_unread := next(islice(SIGN_OR_LINE.finditer(source), MOST_SIGNS, None), None):
            self.skipped = Skipped.TOO_LONG
            return source[: first_unread.start()]
        return source

    def _write(self, page: Page, nodes: Iterable[Node]) -> None:
        source = self.source
        text_end = images = 0
        is_verbatim = False
        for name, detail, start, end in nodes:
            self.browser.steps += 2
            element = next(iter(detail)) if isinstance(detail, dict) else detail
            if name in ("Start", "End") and element == "Image":
                # Its words are an attribute.
                images += 1 if name == "Start" else -1
                page.add_tags("<img>")
            elif images:
                continue
            elif name == "Text":
                for piece in _text(source, detail, start, end, text_end):
                    page.add_piece(piece._replace(is_verbatim=True) if is_verbatim else piece)
                text_end = end
            elif name in ("Html", "InlineHtml"):
                # A tag that runs over several lines of a quotation has the signs of that inside it.
                if name == "Html" or detail == source[start:end]:
                    page.add_html(start, end)
                else:
                    page.add_tags(detail.replace("\f", " "))
            elif name == "Code":
                ticks = len(source[start:end]) - len(source[start:end].lstrip("`"))
                start, end = start + ticks, end - ticks
                page.add_piece(Piece(Kind.TEXT, start, end, source[start:end], is_verbatim=True))
            elif name not in ("Start", "End"):
                page.add_tags("<br>")
            elif element in FORMATTING and (masks := self._masks_of(element, start, end)):
                page.add_piece(masks[name == "End"])
            elif element in ELEMENTS:
                page.add_tags(f"<{ELEMENTS[element]}>" if name == "Start" else f"</{ELEMENTS[element]}>")
                is_verbatim = (
                    name == "Start" and element == "Link" and self._note_link(detail["Link"], start, end)
                )

    def _note_link(self, link: dict[str, str], start: int, end: int) -> bool:
        """Returns whether the link shows its own address."""
        if link["link_type"] == "Shortcut":
            self._labels.append((start, end, Edit(end, end, f"[{link['id']}]", ())))
        elif link["link_type"] == "Collapsed":
            inside = self.source.index("[]", end - len("[]")) + 1
            self._labels.append((start, end, Edit(inside, inside, link["id"], ())))
        return link["link_type"] in ("Autolink", "Email")

    def _masks_of(self, element: str, start: int, end: int) -> tuple[Piece, Piece] | None:
        """The stars of `f**k this s**t` and of `m*r*n` pair up by accident, and are for the model to read."""
        source = self.source
        if not (source[start - 1 : start].isalnum() and source[end : end + 1].isalnum()):
            return None
        width = 2 if element == "Strong" or source.startswith("~~", start) else 1
        if width == 2 and source.find(" ", start, end) < 0:
            return None
        opening, closing = (
            Piece(Kind.TEXT, at, at + width, source[at : at + width]) for at in (start, end - width)
        )
        self._masks[opening.start], self._masks[closing.start] = (opening, closing), (closing, opening)
        return opening, closing


def _text(source: str, meaning: str, start: int, end: int, last_end: int) -> Iterator[Piece]:
    if start == end or not meaning:
        return
    if meaning != source[start:end]:
        if not meaning.isspace() or source[start] == "&":
            yield symbol(start, end, meaning)
            return
        meaning = source[start:end]
    elif start > last_end and source[start - 1] == "\\":
        yield symbol(start - 1, start + 1, meaning[0])
        start, meaning = start + 1, meaning[1:]
    if meaning:
        yield Piece(Kind.TEXT, start, end, meaning)


def _nodes(source: str) -> Iterator[Node]:
    with _parsing():
        events = list(pyromark.events_with_range(source, options=DIALECT))
    # The parser counts bytes.
    positions: Any = range(len(source) + 1)
    if not source.isascii():
        encoded = source.encode()
        positions = {0: 0}
        previous = 0
        for offset in sorted({offset for _, span in events for offset in (span["start"], span["end"])}):
            positions[offset] = positions[previous] + len(encoded[previous:offset].decode())
            previous = offset
    for event, span in events:
        name, detail = next(iter(event.items())) if isinstance(event, dict) else (event, None)
        yield name, detail, positions[span["start"]], positions[span["end"]]


@contextmanager
def _parsing() -> Iterator[None]:
    try:
        yield
    except (KeyboardInterrupt, SystemExit):
        raise
    except BaseException as panic:
        # A panic of the parser's Rust code is no `Exception`, and would end the process.
        raise ValueError("the Markdown parser failed") from panic

"""What a reader sees of HTML."""

import html
import re
from collections.abc import Iterable, Iterator
from html.parser import HTMLParser
from typing import NamedTuple

from stream.events.markup.pieces import Kind, Piece, barrier, symbol
from stream.events.markup.view import View

# These start a new line or box. Any other is inline, as an unknown element is in a browser.
PARTING_ELEMENTS = frozenset(
    re.findall(
        r"\w+",
        """address article aside audio blockquote body br button canvas caption center dd details dialog div
        dl dt embed fieldset figcaption figure footer form h1 h2 h3 h4 h5 h6 head header hgroup hr html iframe
        img input legend li main menu nav object ol option p q rp rt section select summary svg table tbody td
        textarea tfoot th thead title tr ul video""",
    )
)
VERBATIM_ELEMENTS = frozenset({"code", "kbd", "pre", "samp", "script", "style"})
NOT_LITERAL = re.compile(
    r"""(?P<entity>&(?:\#[0-9]{1,32}|\#[xX][0-9a-fA-F]{1,32}|[A-Za-z][A-Za-z0-9]{1,31});?)
      | (?P<skipped></>)        # browsers skip it, and the parser reports nothing for it
      | <(?=[A-Za-z/!?])        # a tag that is never finished, which some readers show and some do not""",
    re.VERBOSE,
)
ADDRESS = re.compile(r"(?:[@#]|\w+://|www\.)\S+|[\w-]+(?:\.[\w-]+)*\.[a-z]{2,}(?:/\S*)?")


class Token(NamedTuple):
    # `<` opens an element, `/` closes one, `!` is a comment or the like, and text has no sign.
    sign: str
    name: str
    start: int


class _Tokenizer(HTMLParser):
    """Notes where each token starts. It ends where the next one does."""

    def __init__(self, source: str) -> None:
        super().__init__()
        self.tokens: list[Token] = []
        self._line_starts = [0, *(newline.end() for newline in re.finditer("\n", source))]
        # The text is decoded later, and the parser would fail on a number of thousands of digits.
        self.feed(source.replace("&", "_"))
        # What is left is an unfinished tag. `close` takes quadratic time over many of those.
        self._note("")

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._note("<", tag)

    def handle_startendtag(self, tag: str, attrs: object) -> None:
        self._note("<" if tag in PARTING_ELEMENTS else "!", tag)

    def handle_endtag(self, tag: str) -> None:
        self._note("/", tag)

    def handle_data(self, data: str) -> None:
        self._note("")

    def handle_comment(self, data: str) -> None:
        self._note("!")

    handle_decl = handle_pi = unknown_decl = handle_comment  # type: ignore[assignment]

    def parse_marked_section(self, i: int, report: bool = True) -> int:
        # A browser reads `<![x]>` as a comment, where older releases of the parser raise.
        return self.parse_bogus_comment(i)

    def _note(self, sign: str, name: str = "") -> None:
        line, column = self.getpos()
        if sign or not self.tokens or self.tokens[-1].sign:
            self.tokens.append(Token(sign, name, self._line_starts[line - 1] + column))


class HtmlView(View):
    SIGNS = re.compile("[<&]")

    def split(self, source: str) -> Iterable[Piece]:
        return split_html(source)

    def escape(self, text: str) -> str:
        return html.escape(text, quote=False)

    escape_sign = escape  # type: ignore[assignment]


def split_html(source: str) -> list[Piece]:
    if "<" not in source:
        return list(_text(source, 0, len(source)))
    tokens = _Tokenizer(source).tokens
    ends = [*(token.start for token in tokens[1:]), len(source)]
    pieces = [Piece(Kind.EMPTY, 0, tokens[0].start)]
    # The inline elements that have held no text so far, each with its place among the pieces.
    still_empty: list[tuple[str, int]] = []
    # Where the open link, and the open element of each verbatim kind, start among the pieces.
    opened: dict[str, int] = {}
    for (sign, name, start), end in zip(tokens, ends, strict=True):
        if not sign:
            pieces += _text(source, start, end)
            still_empty.clear()
        elif sign == "!":
            pieces.append(Piece(Kind.HIDDEN if name == "wbr" else Kind.EMPTY, start, end))
        elif name in PARTING_ELEMENTS:
            pieces.append(barrier(start, end))
            still_empty.clear()
        elif sign == "<":
            if name == "a" or name in VERBATIM_ELEMENTS:
                opened[name] = len(pieces)
            still_empty.append((name, len(pieces)))
            pieces.append(Piece(Kind.HIDDEN, start, end))
        elif still_empty and still_empty[-1][0] == name:
            _merge(pieces, still_empty.pop()[1], Piece(Kind.EMPTY, start, end), opened)
        elif name in opened and _is_verbatim(name, pieces[opened[name] :]):
            _merge(pieces, opened[name], barrier(start, end), opened)
            still_empty.clear()
        else:
            pieces.append(Piece(Kind.HIDDEN, start, end))
            opened.pop(name, None)
            still_empty.clear()
    return pieces


def _is_verbatim(name: str, content: list[Piece]) -> bool:
    """Code is, and so is a link that shows an address, a mention or a hashtag. A link's own words are not."""
    return name != "a" or bool(ADDRESS.fullmatch("".join([piece.shown for piece in content])))


def _merge(pieces: list[Piece], first: int, closing: Piece, opened: dict[str, int]) -> None:
    """Makes one piece of a whole element."""
    pieces[first:] = [closing._replace(start=pieces[first].start)]
    for name in [name for name, position in opened.items() if position >= first]:
        del opened[name]


def _text(source: str, start: int, end: int) -> Iterator[Piece]:
    for found in NOT_LITERAL.finditer(source, start, end):
        meaning = html.unescape(found["entity"] or "")
        if meaning == found[0]:
            continue
        yield Piece(Kind.TEXT, start, found.start(), source[start : found.start()])
        if meaning:
            yield symbol(*found.span(), meaning)
        else:
            yield Piece(Kind.EMPTY, *found.span()) if found.lastgroup else barrier(*found.span())
        start = found.end()
    yield Piece(Kind.TEXT, start, end, source[start:end])

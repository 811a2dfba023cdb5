"""What is plain text to CommonMark, and a link, a mention or other markup to the sites that use it."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator

from stream.events.markup.pieces import Kind, Piece

_NAMED = r"""
        <(?:@[!&]?|\#)\d+>                      # a user, a role or a channel
      | <a?:\w{1,64}:\d+>                       # a custom emoji
      | <t:-?\d+(?::[A-Za-z])?>                 # a timestamp
      | </[\w -]{1,100}:\d+> | <id:\w{1,32}>    # a command, or a page of the server
      | (?<![^\s:]):[a-z][a-z0-9_+-]{1,63}:(?![^\s:.,!?])
"""
_SPOILER_EDGE = r"(?<![^\s]) \|\| (?=\w) | (?<=[\w.!?]) \|\| (?![^\s.,!?])"
# Left as it is typed.
CHAT_MARKUP = re.compile(
    rf"""(?=[<:@hw|])(?<!\\)(?:
        {_NAMED} | {_SPOILER_EDGE}
      | @(?:everyone|here)\b
      | \b(?:https?://|www\.)[^\s<>]*[^\s<>.,:;!?)\]*_~|]
    )""",
    re.VERBOSE,
)
# Some sites look for these in the rendered text, where no escape is left to stop them.
LIVE_AS_SHOWN = re.compile(
    rf"""{_NAMED}
      | (?<![A-Za-z0-9])@\w[\w-]*
      | (?i:https?://|ftp://|mailto:|xmpp:|(?<![A-Za-z0-9])www\.)[^\s<>]*
    """,
    re.VERBOSE,
)
EMAIL_ADDRESS = re.compile(r"(?<![\w.+-])[\w.+-]++@[\w-]*+\.[\w.-]+")
# A backslash stops these: the end of a bare domain, a spoiler, and the rule under the head of a table.
LIVE_AS_TYPED = re.compile(
    r"""(?<=\w)\.(?i:app|biz|co|com|dev|edu|gg|gov|info|io|ly|net|org|ru|xyz)\b
      | (?<!\\)\|\|
      | ^(?=[^|\n]*+\|)(?=[^-\n]*+-)[ \t>|:-]++\r?$
    """,
    re.VERBOSE | re.MULTILINE,
)


def live_parts(shown: str, source: str) -> Counter[str]:
    return Counter(
        LIVE_AS_SHOWN.findall(shown) + EMAIL_ADDRESS.findall(shown) + LIVE_AS_TYPED.findall(source)
    )


def with_chat_markup(source: str, pieces: list[Piece]) -> list[Piece]:
    """Whatever part of a piece belongs to a mention, an emoji or a bare link becomes verbatim."""
    edges = [edge for found in CHAT_MARKUP.finditer(source) for edge in found.span()]
    return [part for piece in pieces for part in _cut(piece, edges)] if edges else pieces


def _cut(piece: Piece, edges: list[int]) -> Iterator[Piece]:
    """A position is inside chat markup if an odd number of edges lie before it."""
    passed = bisect_right(edges, piece.start)
    if piece.kind is not Kind.TEXT:
        yield piece._replace(is_verbatim=True) if passed % 2 and piece.kind is not Kind.BREAK else piece
        return
    position = piece.start
    while position < piece.end:
        end = min(piece.end, edges[passed]) if passed < len(edges) else piece.end
        if position < end:
            part = piece.part(position, end)
            yield part._replace(is_verbatim=True) if passed % 2 else part
        position = end
        passed += 1

"""Parses a page as a browser does, within a counted amount of work.

The standard's tree construction is quadratic: each tag may search all the open elements, and may open a copy
of each. A page that would cost too much is read flat instead: tag by tag, as far as its tags are so simple
that no parser could take them otherwise.
"""

import re
from collections.abc import Iterable, Iterator

from turbohtml.saxparse import Characters, Comment, EndElement, SaxEvent, StartElement, iter_events

# A post is shown inside a page, whose start it cannot change.
BEFORE_POST = "<!doctype html><body>"

VOID_ELEMENTS = frozenset(
    {"area", "br", "col", "embed", "hr", "img", "input", "link", "meta", "source", "wbr"}
)
# Each is closed by the next of its kind.
SIBLING_ELEMENTS = frozenset({"dd", "dt", "li", "option", "p", "td", "th", "tr"})
SIMPLE_TAG = re.compile(
    r"""<(?:
        (?!script|style|textarea|title|xmp|iframe|noembed|noframes|noscript|plaintext)
        (?P<closes>/?) (?P<name>[a-z][a-z0-9-]*+)
        (?P<attributes>(?: [ \t\r\n\f]++ [\w:-]++ (?:=(?: "[^"<>]*+" | '[^'<>]*+' | [\w:/.#-]++ ))? )*)
        [ \t\r\n\f]*+ /?>
      | !--[^<>]*-->
      | (?P<rest>[a-z/!?].*)
    )""",
    re.VERBOSE | re.IGNORECASE | re.ASCII | re.DOTALL,
)

# For each character of the post, and at most. Honest pages need a twentieth of either.
SEARCHES = 16, 1_000_000
EVENTS = 3, 300_000
# What any post may use besides, in characters.
ALLOWANCE = 100
# A step is about what it costs to handle one tag. So many characters can be copied or scanned for as much.
CHARACTERS_PER_STEP = 16


class Browser:
    """Serves one post, and counts the steps that are spent on it."""

    def __init__(self, length: int) -> None:
        self._most_searches = min(SEARCHES[0] * (length + ALLOWANCE), SEARCHES[1])
        self._most_events = min(EVENTS[0] * (length + ALLOWANCE), EVENTS[1])
        self.steps = 0

    def parse(self, page: str) -> tuple[Iterable[SaxEvent], bool]:
        """The page's events, and whether they are those of its tree."""
        self.steps += len(page) // CHARACTERS_PER_STEP
        if self._is_shallow(page) and (events := self._tree(page)) is not None:
            return events, True
        self.steps += page.count("<")
        return _flat(page), False

    def _is_shallow(self, page: str) -> bool:
        """Adds up the open elements at each tag. Only a simple end tag in its right place closes one."""
        if page.count("<") ** 2 <= 2 * self._most_searches:
            return True
        unclosed: list[str] = []
        searches = 0
        for tag in SIMPLE_TAG.finditer(page):
            self.steps += 1
            closes, name, _, rest = tag.groups()
            if rest:
                left = rest.count("<") + 1
                searches += left * (len(unclosed) + left // 2)
            elif name:
                name = name.lower()
                if closes:
                    while unclosed and unclosed[-1] != name and unclosed[-1] in SIBLING_ELEMENTS:
                        searches += len(unclosed)
                        if name not in unclosed:
                            break
                        unclosed.pop()
                    if unclosed and unclosed[-1] == name:
                        unclosed.pop()
                elif name not in VOID_ELEMENTS and not (name in SIBLING_ELEMENTS and unclosed[-1:] == [name]):
                    unclosed.append(name)
            searches += len(unclosed)
            if searches > self._most_searches:
                return False
        return True

    def _tree(self, page: str) -> list[SaxEvent] | None:
        events = []
        cost = 0
        for event in iter_events(BEFORE_POST + page):
            events.append(event)
            cost += 1
            if type(event) is StartElement and event.attrs:
                cost += sum(
                    [1 + len(name + (value or "")) // CHARACTERS_PER_STEP for name, value in event.attrs]
                )
            if cost > self._most_events:
                break
        self.steps += cost
        return events if cost <= self._most_events else None


def _flat(page: str) -> Iterator[SaxEvent]:
    position = 0
    for tag in SIMPLE_TAG.finditer(page):
        if position < tag.start():
            yield Characters(page[position : tag.start()])
        position = tag.end()
        closes, name, attributes, _ = tag.groups()
        if not name:
            yield Comment(tag[0])
        else:
            yield EndElement(name.lower()) if closes else StartElement(name.lower(), (("", attributes),))
    yield Characters(page[position:])

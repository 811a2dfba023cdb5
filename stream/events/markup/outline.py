"""What a repair must leave as it is, taken from the page that a reader would really be sent."""

from typing import NamedTuple

from turbohtml import unescape
from turbohtml.saxparse import Characters, EndElement, StartElement

from stream.events.markup.browser import Browser
from stream.events.markup.page import CODE_ELEMENTS, PROGRAM_ELEMENTS

VERBATIM_ELEMENTS = CODE_ELEMENTS | PROGRAM_ELEMENTS


class Outline(NamedTuple):
    # A hash of the elements with their attributes, the comments and the code, in order.
    markup: int
    # All the rest, with a line break at each tag.
    text: str


def outline_of(page: str, browser: Browser) -> Outline:
    events, is_tree = browser.parse(page)
    markup = hash(is_tree)
    texts = []
    verbatim = 0
    for event in events:
        if type(event) is Characters:
            if not verbatim:
                texts.append(event.data if is_tree else unescape(event.data))
                continue
        elif type(event) is StartElement:
            verbatim += event.tag in VERBATIM_ELEMENTS
        elif type(event) is EndElement and verbatim:
            verbatim -= event.tag in VERBATIM_ELEMENTS
        markup = hash((markup, type(event), event))
    return Outline(markup, "\n".join(texts))


def letters_of(text: str) -> list[str]:
    """Sorted. Without blanks, which Markdown drops at a line's ends, and what parsers make of a NUL."""
    return sorted("".join(text.replace("\0", "").replace("\ufffd", "").split()))

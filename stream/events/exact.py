"""The exact path: read any event into a tree and write it again with every value intact.

Numbers stay as they were spelled. The last of duplicate keys wins. U+FFFD replaces invalid UTF-8
and halves of surrogate pairs, and raw control characters in strings are accepted.
"""

import json
import re
from typing import Any, NoReturn

import orjson

from stream.events import deep
from stream.events.diagnosis import explain_invalid, explain_not_an_object
from stream.events.fields import JsonObject
from stream.events.limits import MOST_VALUES, has_too_many_values
from stream.events.outcomes import DeadLetter, Reason

# Escaped backslashes and whole pairs are matched too, so that the search steps over them.
ESCAPES = re.compile(r"\\(?:\\|u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|(?P<half>u[dD][89a-fA-F][0-9a-fA-F]{2}))")


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not a JSON value")


DECODER = json.JSONDecoder(
    parse_int=orjson.Fragment, parse_float=orjson.Fragment, parse_constant=_refuse_constant, strict=False
)


def read(value: bytes) -> JsonObject | DeadLetter:
    if has_too_many_values(value):
        return DeadLetter(Reason.TOO_LARGE, f"the event holds more than {MOST_VALUES:,} values")
    tree = read_any(value)
    return tree if isinstance(tree, dict | DeadLetter) else explain_not_an_object(tree)


def read_any(value: bytes) -> object:
    """Any JSON value, or a `DeadLetter`."""
    # A producer written in C may send its string's terminator along.
    source = value.decode(errors="replace").lstrip("\N{BYTE ORDER MARK}").rstrip("\0")
    if "\\ud" in source or "\\uD" in source:
        source = ESCAPES.sub(lambda escape: r"\ufffd" if escape["half"] else escape[0], source)
    try:
        return _parse(source)
    except ValueError as error:
        return explain_invalid(value, error)


def write(tree: object) -> bytes:
    try:
        # The copy frees orjson's buffer, which is many times the size of a small event.
        return bytes(memoryview(orjson.dumps(tree)))
    except orjson.JSONEncodeError:
        return deep.write(tree)


def _parse(source: str) -> Any:
    try:
        return DECODER.decode(source)
    except RecursionError:
        return deep.parse(source, DECODER)

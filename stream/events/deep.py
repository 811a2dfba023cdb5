"""JSON without recursion, for events nested deeper than the libraries go.

Nesting must not be a way around moderation, so there is no limit on depth. Only the brackets are
handled here; strings, numbers and literals are still the libraries' work.
"""

import json
import re
from typing import Any

import orjson

WHITESPACE = re.compile(r"[ \t\n\r]*")
CLOSERS: dict[type, str] = {dict: "}", list: "]"}


class _Cursor:
    """A position in the source that always stands after any whitespace."""

    def __init__(self, source: str, decoder: json.JSONDecoder) -> None:
        self._source = source
        self._decoder = decoder
        self._move_to(0)

    def take(self, symbol: str) -> bool:
        found = self._source.startswith(symbol, self._position)
        if found:
            self._move_to(self._position + 1)
        return found

    def require(self, found: bool, expected: str) -> None:
        if not found:
            raise json.JSONDecodeError(f"Expecting {expected}", self._source, self._position)

    def take_key(self) -> str:
        self.require(self._source.startswith('"', self._position), "a name in double quotes")
        key: str = self.take_value()
        self.require(self.take(":"), "':' delimiter")
        return key

    def take_value(self) -> Any:
        """A scalar, or the empty container that a bracket opens."""
        if self.take("{"):
            return {}
        if self.take("["):
            return []
        scalar, end = self._decoder.raw_decode(self._source, self._position)
        self._move_to(end)
        return scalar

    def at_end(self) -> bool:
        return self._position == len(self._source)

    def _move_to(self, position: int) -> None:
        blanks = WHITESPACE.match(self._source, position)
        self._position: int = blanks.end() if blanks else position


def parse(source: str, decoder: json.JSONDecoder) -> Any:
    """What `decoder.decode(source)` would give with an endless stack."""
    cursor = _Cursor(source, decoder)
    root = cursor.take_value()
    unclosed = [root] if type(root) in CLOSERS else []
    while unclosed:
        container = unclosed[-1]
        if cursor.take(CLOSERS[type(container)]):
            unclosed.pop()
            continue
        if container:
            cursor.require(cursor.take(","), "',' delimiter")
        if isinstance(container, dict):
            key = cursor.take_key()
            container[key] = child = cursor.take_value()
        else:
            container.append(child := cursor.take_value())
        if type(child) in CLOSERS:
            unclosed.append(child)
    cursor.require(cursor.at_end(), "the end")
    return root


def write(tree: Any) -> bytes:
    """What `orjson.dumps(tree)` would give with an endless stack."""
    written = bytearray()
    # A stack of values, and of punctuation as bytes, which no value is.
    pending = [tree]
    while pending:
        item = pending.pop()
        if isinstance(item, bytes):
            written += item
        elif not (isinstance(item, dict | list) and item):
            written += orjson.dumps(item)
        elif isinstance(item, dict):
            pending.append(b"}")
            for key, child in reversed(item.items()):
                pending += (child, b":", key, b",")
            pending[-1] = b"{"
        else:
            pending.append(b"]")
            for child in reversed(item):
                pending += (child, b",")
            pending[-1] = b"["
    return bytes(written)

"""Reads an output event back, for the commands that show one to a person."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from normalizer import Edit
from stream.events import exact
from stream.events.fields import ORIGINAL_PREFIX, REPORT_KEY, Indexes, JsonObject, TextField


class Reading(NamedTuple):
    """One text of an output event. It has edits only if the event includes them."""

    path: str
    original: str
    normalized: str
    edits: list[Edit]


def parse_output(output: bytes) -> JsonObject:
    event = exact.read_any(output)
    if not isinstance(event, dict) or not isinstance(event.get(REPORT_KEY), dict):
        raise ValueError("the value is not an output event")
    return event


def read_output(output: bytes, fields: Iterable[TextField]) -> list[Reading]:
    """A reading for each of the fields that has a normalized text."""
    event = parse_output(output)
    edits = defaultdict(list)
    for entry in event[REPORT_KEY].get("edits", ()):
        edits[entry["field"]].append(_edit(entry))
    readings = []
    for field in fields:
        for holder, holder_indexes in field.holders(event):
            typed, read = holder.get(field.key), holder.get(field.target)
            if field.target == ORIGINAL_PREFIX + field.key:
                typed, read = read, typed
            for indexes, original, normalized in _pairs(typed, read, field.depth, holder_indexes):
                path = field.path_at(indexes)
                readings.append(Reading(path, original, normalized, edits[path]))
    return readings


def _pairs(typed: object, read: object, depth: int, indexes: Indexes) -> Iterator[tuple[Indexes, str, str]]:
    if depth and isinstance(typed, list) and isinstance(read, list):
        for index, pair in enumerate(zip(typed, read, strict=True)):
            yield from _pairs(*pair, depth - 1, (*indexes, index))
    elif isinstance(typed, str) and isinstance(read, str):
        yield indexes, typed, read


def _edit(entry: JsonObject) -> Edit:
    # The exact reader keeps numbers as they were spelled.
    start, end = int(exact.write(entry["start"])), int(exact.write(entry["end"]))
    return Edit(start, end, entry["replacement"], tuple(entry["defenses"]))

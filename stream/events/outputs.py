"""Reads an output event back, for the commands that show one to a person."""

from collections.abc import Iterable
from typing import NamedTuple

from normalizer import Edit
from stream.events import exact
from stream.events.fields import REPORT_KEY, JsonObject, TextField
from stream.events.outcomes import DeadLetter


class Reading(NamedTuple):
    """One text of an output event. It has edits only if the event includes them."""

    path: str
    original: str
    normalized: str
    edits: list[Edit]


def parse_output(output: bytes) -> JsonObject:
    event = exact.read(output)
    if isinstance(event, DeadLetter) or not isinstance(event.get(REPORT_KEY), dict):
        raise ValueError("the value is not an output event")
    return event


def read_output(output: bytes, fields: Iterable[TextField]) -> list[Reading]:
    """A reading for each of the fields that has a normalized text."""
    event = parse_output(output)
    readings = []
    for field in fields:
        holder = field.holder(event)
        if holder.get(field.target) is not None:
            edits = [
                _edit(entry) for entry in event[REPORT_KEY].get("edits", ()) if entry["field"] == field.path
            ]
            readings.append(Reading(field.path, holder[field.key], holder[field.target], edits))
    return readings


def _edit(entry: JsonObject) -> Edit:
    # The exact reader keeps numbers as they were spelled.
    start, end = int(exact.write(entry["start"])), int(exact.write(entry["end"]))
    return Edit(start, end, entry["replacement"], tuple(entry["defenses"]))

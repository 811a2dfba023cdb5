"""What each kind of schema must be able to do, and how much a record may hold."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

from stream.events.fields import JsonObject, TextField
from stream.events.outcomes import DeadLetter, Reason

WAY_OUT = "ATN_OUTPUT_MODE=replace with ATN_OUTPUT_SCHEMA=unchanged needs no new field"

# Fields, and entries of arrays and maps, in one Avro or Protobuf record. Decoded, each takes up to 250 bytes.
MOST_VALUES = 250_000


class Unusable(Exception):
    """The record, or its schema, will be no better on another try."""

    def __init__(self, reason: Reason, message: str) -> None:
        self.letter = DeadLetter(reason, message)


def cannot_extend(cause: str) -> Unusable:
    return Unusable(Reason.UNSUPPORTED_SCHEMA, f"cannot add fields to the schema: {cause}; {WAY_OUT}")


def too_many_values(limit: int) -> Unusable:
    return Unusable(Reason.TOO_LARGE, f"the record holds more than {limit:,} values")


class Extension(NamedTuple):
    """The fields whose siblings a schema gains, and the subject of the schema that results."""

    fields: Sequence[TextField]
    subject: str
    # Only on request, since it makes a new version of the schema.
    has_matches: bool = False

    def subject_of_import(self, name: str) -> str:
        return f"{self.subject}-{name}"


class Layout(Protocol):
    """One writer's schema. Payloads are values without their framing."""

    def __hash__(self) -> int: ...

    def read(self, payload: bytes) -> JsonObject: ...

    def write(self, tree: JsonObject, payload: bytes) -> bytes:
        """`tree` was read from `payload`, and has been changed since."""

    def output_schema(self) -> Any:
        """The extended schema, as the registry's client takes it."""

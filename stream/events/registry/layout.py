"""What each kind of schema must be able to do."""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

from stream.events.fields import JsonObject, TextField
from stream.events.outcomes import DeadLetter, Reason

WAY_OUT = "ATN_OUTPUT_MODE=replace with ATN_OUTPUT_SCHEMA=unchanged needs no new field"


class Unusable(Exception):
    """The record, or its schema, will be no better on another try."""

    def __init__(self, reason: Reason, message: str) -> None:
        self.letter = DeadLetter(reason, message)


def cannot_extend(cause: str) -> Unusable:
    return Unusable(Reason.UNSUPPORTED_SCHEMA, f"cannot add fields to the schema: {cause}; {WAY_OUT}")


class Extension(NamedTuple):
    """The fields whose siblings a schema gains, and the subject of the schema that results."""

    fields: Sequence[TextField]
    subject: str


class Layout(Protocol):
    """One writer's schema. Payloads are values without their framing."""

    def __hash__(self) -> int: ...

    def read(self, payload: bytes) -> JsonObject: ...

    def write(self, tree: JsonObject) -> bytes: ...

    def output_schema(self) -> Any:
        """The extended schema, as the registry's client takes it."""

"""Says why a value is no event, in words that lead to the producer's fix."""

import codecs
import json
import re

from normalizer.textfiles import archive_format
from stream.events.outcomes import DeadLetter, Reason

# Confluent's wire format: a zero byte, then the schema's id as four bytes.
SCHEMA_REGISTRY_FRAME = re.compile(rb"\x00(?P<schema_id>.{4})", re.DOTALL)

KINDS = {list: "an array", str: "a string", bool: "a boolean", type(None): "null"}


def explain_invalid(value: bytes, error: ValueError) -> DeadLetter:
    if not value.strip():
        return DeadLetter(Reason.INVALID_JSON, "the value is empty")
    if archive := archive_format(value):
        return DeadLetter(Reason.INVALID_JSON, f"the value is {archive} data, not JSON")

    # Big-endian text starts with a zero byte too, but a frame's payload does not decode as such.
    encoding = json.detect_encoding(value)
    frame = SCHEMA_REGISTRY_FRAME.match(value)
    if "utf-8" not in encoding and (not frame or _is_ascii_at_end(value, encoding)):
        return DeadLetter(Reason.NOT_UTF8, f"the value is {encoding.upper()} text; events must be UTF-8")
    if frame:
        schema_id = int.from_bytes(frame["schema_id"])
        return DeadLetter(
            Reason.SCHEMA_REGISTRY,
            f"the value has Schema Registry framing (schema id {schema_id}); "
            "set ATN_VALUE_FORMAT=schema-registry",
        )

    if isinstance(error, json.JSONDecodeError):
        problem = f"{error.msg.removesuffix(' at')} at character {error.pos + 1}"
    else:
        problem = str(error)
    return DeadLetter(Reason.INVALID_JSON, f"not valid JSON: {problem}")


def explain_not_text(value: bytes) -> DeadLetter | None:
    """For a value that is not valid UTF-8. None if it is only a damaged text."""
    if archive := archive_format(value):
        return DeadLetter(Reason.NOT_UTF8, f"the value is {archive} data, not text")
    if value.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)):
        return DeadLetter(Reason.NOT_UTF8, "the value is UTF-16 or UTF-32 text; it must be UTF-8")
    return None


def explain_not_an_object(tree: object) -> DeadLetter:
    return DeadLetter(
        Reason.NOT_AN_OBJECT, f"the value is {KINDS.get(type(tree), 'a number')}, not a JSON object"
    )


def _is_ascii_at_end(value: bytes, encoding: str) -> bool:
    return value.decode(encoding, errors="replace")[-1:].isascii()

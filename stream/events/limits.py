"""How much of an event is read. Runs of blanks count toward none of these limits."""

import re

# The model needs some 140 bytes for each character, even of a text that is past its own length limit.
LONGEST_TEXT = 2**20
# For each field of one event. Far above what any platform allows, and small enough to bound an event's work.
MOST_TEXTS = 10_000
MOST_CHARACTERS = 2 * LONGEST_TEXT
# Keys with their values, and items of arrays, at any depth. A megabyte of JSON cannot hold so many.
MOST_VALUES = 2**20

BLANK_RUN = re.compile(r"\s{3,}")
# Counting slice by slice takes little memory, however many runs there are.
SLICE = 2**16


def length_of(text: str) -> int:
    """A run of blanks counts as two, which is what the model is shown of it in a text that is too long."""
    return sum(len(BLANK_RUN.sub("  ", text[start : start + SLICE])) for start in range(0, len(text), SLICE))


def has_too_many_values(json: bytes) -> bool:
    """Tells without building them. Each follows a comma or an opening bracket that is in no string."""
    if len(json) <= MOST_VALUES:
        return False
    json = json.replace(b"\\\\", b"").replace(b'\\"', b"")
    values = in_string = 0
    for start in range(0, len(json), SLICE):
        parts = json[start : start + SLICE].split(b'"')
        values += sum(map(b"".join(parts[in_string::2]).count, b",[{"))
        in_string = (in_string + len(parts) - 1) % 2
    return values > MOST_VALUES

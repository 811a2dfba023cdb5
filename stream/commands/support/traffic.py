"""The posts that `atn feed` sends: the lines of a file, or samples."""

import itertools
import random
import secrets
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from stream.commands.support.files import open_input, read_batches
from stream.commands.support.lines import LineReader
from stream.demo.samples import DISGUISED, HONEST
from stream.events import DeadLetter, exact

# The share that the benchmarks use too.
DISGUISED_SHARE = 0.1
# Enough keys to fill hundreds of partitions evenly.
SAMPLE_USERS = 10_000


class Post(NamedTuple):
    label: str
    value: bytes
    key: bytes | None


def sample_posts(text_field: str) -> Iterator[Post]:
    """The same texts at every run, under ids and authors that nobody can have taken before."""
    run = f"atn-sample-{secrets.token_hex(8)}"
    chance = random.Random(0)
    for number in itertools.count(1):
        text = chance.choice(DISGUISED if chance.random() < DISGUISED_SHARE else HONEST)
        user = f"{run}-user-{chance.randrange(SAMPLE_USERS)}"
        event = {"id": f"{run}-{number}", "author": user, "sample": True, **_nested(text_field, text)}
        yield Post(f"sample {number}", orjson.dumps(event), user.encode())


def file_posts(
    path: Path | None,
    plain: bool,
    key_field: str | None,
    text_field: str,
    leave_out: Callable[[str, str], None],
) -> Iterator[Post]:
    """An event keeps its bytes. A line that the worker would dead-letter goes to `leave_out`."""
    reader = LineReader(plain, text_field, leave_out=leave_out)
    with open_input(path) as source:
        for lines in read_batches(source, show_progress=True):
            for number, value in zip(*reader.events(lines), strict=True):
                label = f"line {number}"
                event = exact.read(value)
                if isinstance(event, DeadLetter):
                    leave_out(label, event.message)
                elif plain:
                    yield Post(label, orjson.dumps(_nested(text_field, event["text"])), None)
                elif key_field is None:
                    yield Post(label, value, None)
                elif (key := _key(event, key_field)) is None:
                    leave_out(label, f"no key in the field {key_field}; see --key-field")
                else:
                    yield Post(label, value, key)


def _nested(path: str, text: str) -> dict[str, Any]:
    name, _, rest = path.partition(".")
    return {name: _nested(rest, text) if rest else text}


def _key(event: Any, path: str) -> bytes | None:
    """A string's own bytes, and any other value as JSON."""
    for name in path.split("."):
        event = event.get(name) if isinstance(event, dict) else None
    if event is None:
        return None
    return event.encode() if isinstance(event, str) else exact.write(event)

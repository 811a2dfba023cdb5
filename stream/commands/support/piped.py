"""Whether anything was given on standard input."""

import io
import itertools
import os
import select
import stat
import sys
from collections.abc import Iterator
from typing import TypeVar, cast

from stream.errors import StreamError
from stream.terminal import complain

# Most programs at the other end of a pipe have written by then.
PATIENCE_SECONDS = 1.0

Item = TypeVar("Item")


def is_open() -> bool:
    """False for a terminal, for /dev/null, and where there is no standard input at all."""
    try:
        return not stat.S_ISCHR(os.fstat(sys.stdin.fileno()).st_mode)
    except (OSError, AttributeError):
        return False


def has_data() -> bool:
    """Waits for its first byte or its end, and consumes nothing."""
    if not _is_readable(PATIENCE_SECONDS):
        complain("waiting for standard input; for sample posts, give --samples")
    return bool(cast(io.BufferedReader, sys.stdin.buffer).peek(1))


def until_data_comes(samples: Iterator[Item]) -> Iterator[Item]:
    for sample, seconds in zip(
        samples, itertools.chain([PATIENCE_SECONDS], itertools.repeat(0)), strict=False
    ):
        if _is_readable(seconds) and has_data():
            raise StreamError("--forever sends sample posts, but standard input has data; leave one out")
        yield sample


def _is_readable(seconds: float) -> bool:
    return bool(select.select([sys.stdin], [], [], seconds)[0])

"""Reads a file of posts in batches and in constant memory."""

import os
import select
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from normalizer.textfiles import Line, read_blocks
from stream.errors import StreamError
from stream.terminal import stderr

# A call of the model has a fixed cost, which is negligible from about this size on.
BATCH_LINES = 4000
# Bounds a batch of long posts, as the model needs many bytes for each character.
BATCH_BYTES = 1 << 20
# A pipe that is silent for this long has its lines so far answered. A person does not notice the wait.
PAUSE_SECONDS = 0.05


class InputError(StreamError):
    """A file of posts cannot be opened."""


@contextmanager
def open_input(path: Path | None) -> Iterator[IO[bytes]]:
    """The named file, or standard input for None and `-`."""
    if path is None or str(path) == "-":
        yield sys.stdin.buffer
        return
    try:
        file = path.open("rb")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    with file:
        yield file


def read_batches(file: IO[bytes], show_progress: bool) -> Iterator[list[Line]]:
    """Batches of lines, with a progress bar if standard error is a terminal."""
    size = _size(file)
    columns = (
        TextColumn("{task.fields[lines]:,} lines"),
        BarColumn(),
        TaskProgressColumn(),
        TimeRemainingColumn(),
    )
    hidden = not (show_progress and stderr.is_terminal) or file.isatty()
    with Progress(
        *columns, console=stderr, transient=True, redirect_stdout=False, disable=hidden
    ) as progress:
        task = progress.add_task("", total=size, lines=0)
        for batch in _batches(file):
            yield batch
            progress.update(task, completed=file.tell() if size else 0, lines=batch[-1][0])


def _batches(file: IO[bytes]) -> Iterator[list[Line]]:
    batch: list[Line] = []
    size = 0
    for block in read_blocks(file):
        batch += block
        size += sum(len(line) for _, line in block)
        if batch and (len(batch) >= BATCH_LINES or size >= BATCH_BYTES or _has_paused(file)):
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _has_paused(file: IO[bytes]) -> bool:
    try:
        readable, _, _ = select.select([file], [], [], PAUSE_SECONDS)
    except OSError:
        # Windows cannot wait on a file. Smaller batches are slower but never late.
        return True
    return not readable


def _size(file: IO[bytes]) -> int | None:
    try:
        status = os.fstat(file.fileno())
    except OSError:
        return None
    return status.st_size if stat.S_ISREG(status.st_mode) else None

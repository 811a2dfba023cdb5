"""Reads a file of posts in batches and in constant memory, and writes one whole or not at all."""

import os
import select
import stat
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeRemainingColumn

from normalizer.placing import File, check_output, put_in_place
from normalizer.textfiles import Line, TextFileError, read_blocks
from stream.errors import StreamError
from stream.terminal import stderr

# A call of the model has a fixed cost, which is negligible from about this size on.
BATCH_LINES = 4000
# Bounds a batch of long posts, as the model needs many bytes for each character.
BATCH_BYTES = 1 << 20
# In characters: 16 times what a broker takes by default.
LONGEST_LINE = 1 << 24
# A pipe that is silent for this long has its lines so far answered. A person does not notice the wait.
PAUSE_SECONDS = 0.05


class InputError(StreamError):
    """A file of posts cannot be opened."""


def is_standard(path: Path) -> bool:
    return str(path) == "-"


@contextmanager
def open_input(path: Path | None) -> Iterator[IO[bytes]]:
    """The named file, or standard input for None and `-`."""
    if path is None or is_standard(path):
        yield sys.stdin.buffer
        return
    try:
        file = path.open("rb")
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from error
    with file:
        yield file


@contextmanager
def open_output(path: Path | None, source: IO[bytes], also_reads: Iterable[File]) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` only if the block succeeds. None is standard output."""
    if path is None:
        check_output(sys.stdout.buffer, [source])
        yield sys.stdout.buffer
        return
    # Like a shell's redirection, it writes to where a link leads.
    target = path.resolve() if path.is_symlink() and (path.is_file() or not path.exists()) else path
    check_output(target, also_reads)
    with put_in_place(target, [source]) as file:
        yield file


@contextmanager
def progress_bar(noun: str, total: int | None, is_wanted: bool) -> Iterator[Callable[[int, int], None]]:
    """Gives a function to call with the count of `noun` and the part of `total` that are done.

    The bar shows only if standard error is a terminal.
    """
    columns = (
        TextColumn(f"{{task.fields[count]:,}} {noun}"),
        BarColumn(),
        TaskProgressColumn(),
        TimeRemainingColumn(),
    )
    hidden = not (is_wanted and stderr.is_terminal)
    with Progress(
        *columns, console=stderr, transient=True, redirect_stdout=False, disable=hidden
    ) as progress:
        task = progress.add_task("", total=total, count=0)
        yield lambda count, done: progress.update(task, completed=done, count=count)


def read_batches(file: IO[bytes], show_progress: bool) -> Iterator[list[Line]]:
    """Batches of lines, with a progress bar."""
    size = file_size(file)
    with progress_bar("lines", size, show_progress and not file.isatty()) as show:
        for batch in _batches(file):
            yield batch
            show(batch[-1][0], file.tell() if size else 0)


def _batches(file: IO[bytes]) -> Iterator[list[Line]]:
    batch: list[Line] = []
    size = 0
    try:
        for block in read_blocks(file, LONGEST_LINE):
            batch += block
            size += sum(len(line) for _, line in block)
            if batch and (len(batch) >= BATCH_LINES or size >= BATCH_BYTES or _has_paused(file)):
                yield batch
                batch, size = [], 0
    except TextFileError:
        # The lines before the refused one are still answered.
        if batch:
            yield batch
        raise
    if batch:
        yield batch


def _has_paused(file: IO[bytes]) -> bool:
    try:
        readable, _, _ = select.select([file], [], [], PAUSE_SECONDS)
    except OSError:
        # Windows cannot wait on a file. Smaller batches are slower but never late.
        return True
    return not readable


def file_size(file: IO[bytes]) -> int | None:
    try:
        status = os.fstat(file.fileno())
    except OSError:
        return None
    return status.st_size if stat.S_ISREG(status.st_mode) else None

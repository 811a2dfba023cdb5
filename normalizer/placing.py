"""Puts a file in place: whole or not at all, never over an input, and no more open than its sources."""

import os
import signal
import stat
import tempfile
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from normalizer.errors import NormalizerError

# A file by its name, or one that is open, such as standard input. None is a flag that was not given.
File = Path | IO[bytes] | None

# By default these end the process with no cleanup. Windows has only the first.
STOP_SIGNALS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]
# Leaves room for the rest of a draft's name within a file system's 255 bytes.
DRAFT_NAME_LENGTH = 50


class OutputError(NormalizerError):
    """A file cannot be written, or writing it would destroy an input."""


def check_output(output: Path | IO[bytes], reads: Iterable[File] = ()) -> None:
    """Finds before a long run what would stop `put_in_place` after it."""
    name = output if isinstance(output, Path) else "the output"
    if (written := _status(output)) and any(os.path.samestat(written, read) for read in _statuses(reads)):
        raise OutputError(f"cannot write {name}: it is also an input; give it another name")
    if not isinstance(output, Path) or _is_stream(output):
        return
    if output.is_dir():
        raise OutputError(f"cannot write {name}: it is a folder; name a file")
    if not (output.parent.is_dir() and os.access(output.parent, os.W_OK)):
        raise OutputError(f"cannot write {name}: name a file in a folder that you may write to")


@contextmanager
def put_in_place(path: Path, made_from: Iterable[File] = ()) -> Iterator[IO[bytes]]:
    """A draft that takes the place of `path` in one step, unless the block raises or the process is stopped.

    Nobody can read the result who could not read the old file and each of `made_from`.
    A link is replaced, not followed. A device or a pipe cannot be replaced, so it is written to.
    """
    made_from = list(made_from)
    check_output(path, made_from)
    if _is_stream(path):
        with _writing(path):
            stream = path.open("wb")
        with stream:
            yield stream
        return

    sources = _statuses(made_from)
    with _writing(path):
        descriptor, name = tempfile.mkstemp(".partial", f".{path.name[:DRAFT_NAME_LENGTH]}.", path.parent)
    with _removed_afterwards(Path(name)) as draft, os.fdopen(descriptor, "wb") as file:
        yield file
        with _writing(path):
            file.flush()
            os.fsync(descriptor)
            file.close()
            _give_rights(draft, _status(path), sources)
            draft.replace(path)


def _give_rights(draft: Path, old: os.stat_result | None, sources: list[os.stat_result]) -> None:
    # Only root may give a file away, and others only to a group of their own.
    if hasattr(os, "chown"):
        if like := old or next((source for source in sources if not source.st_mode & stat.S_IROTH), None):
            with suppress(OSError):
                os.chown(draft, -1, like.st_gid)
        if old:
            with suppress(OSError):
                os.chown(draft, old.st_uid, -1)

    mode = old.st_mode & 0o777 if old else 0o666 & ~_umask()
    own_group = draft.stat().st_gid
    for limit in filter(None, [old, *sources]):
        group, others = limit.st_mode >> 3 & 0o7, limit.st_mode & 0o7
        if limit.st_gid != own_group:
            group = others = group & others
        mode &= 0o700 | group << 3 | others
    # Some file systems, such as FAT and many mounted buckets, have no rights to set.
    with suppress(PermissionError):
        draft.chmod(mode)


def _umask() -> int:
    # It can only be read by setting it. Meanwhile other threads make files too private, never too open.
    os.umask(mask := os.umask(0o077))
    return mask


@contextmanager
def _removed_afterwards(draft: Path) -> Iterator[Path]:
    def stop(number: int, _frame: object) -> None:
        draft.unlink(missing_ok=True)
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)
        # The first process of a container is not ended by a signal that it has no handler for.
        raise SystemExit(128 + number)

    may_handle = threading.current_thread() is threading.main_thread()
    taken = [number for number in STOP_SIGNALS if may_handle and signal.getsignal(number) is signal.SIG_DFL]
    try:
        for number in taken:
            signal.signal(number, stop)
        yield draft
    finally:
        draft.unlink(missing_ok=True)
        for number in taken:
            signal.signal(number, signal.SIG_DFL)


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OutputError(f"cannot write {path}: {error.strerror}") from error


def _is_stream(path: Path) -> bool:
    return path.exists() and not (path.is_file() or path.is_dir())


def _statuses(files: Iterable[File]) -> list[os.stat_result]:
    return [status for status in map(_status, files) if status]


def _status(file: File) -> os.stat_result | None:
    """None for anything but a regular file."""
    if file is None:
        return None
    try:
        status = file.stat() if isinstance(file, Path) else os.fstat(file.fileno())
    except OSError:
        return None
    return status if stat.S_ISREG(status.st_mode) else None

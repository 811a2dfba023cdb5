"""Reads text files as people save them: UTF-8, UTF-16 or UTF-32, any line ending, with or without a BOM."""

import codecs
import io
import math
import re
from collections.abc import Iterator
from itertools import chain, repeat
from json import detect_encoding
from typing import IO

from normalizer.errors import NormalizerError

# A line's number, from 1, and its UTF-8 bytes without the line ending.
Line = tuple[int, bytes]

# Large enough to make the cost of a read vanish, small enough not to matter to memory.
BLOCK_BYTES = 1 << 16
# Four bytes tell an encoding or an archive. So does a short line, which should not have to wait.
CONCLUSIVE_START = re.compile(rb".{4}|[ -~]+\n", re.DOTALL)

ARCHIVES = {
    b"\x1f\x8b": "gzip",
    b"\x28\xb5\x2f\xfd": "zstd",
    b"\xfd7zX": "xz",
    b"PK\x03\x04": "zip (or Office)",
}


class TextFileError(NormalizerError):
    """A file is not text, or a line of it is too long."""


def archive_format(start: bytes) -> str | None:
    return next((name for signature, name in ARCHIVES.items() if start.startswith(signature)), None)


def read_lines(file: IO[bytes]) -> Iterator[Line]:
    """Every line, blank ones too. Invalid bytes in a UTF-8 file are left for the caller to judge."""
    return chain.from_iterable(read_blocks(file))


def read_blocks(file: IO[bytes], longest_line: float = math.inf) -> Iterator[list[Line]]:
    """The lines that each read completes, so that a slow pipe's lines come as soon as they are written.

    A line of more than `longest_line` characters is refused before the rest of it is read.
    """
    number = 1
    unfinished: list[str] = []
    length = 0
    newlines = io.IncrementalNewlineDecoder(None, translate=True)
    for text, is_last in chain(zip(decode(file), repeat(False)), [("", True)]):
        *lines, rest = newlines.decode(text, is_last).split("\n")
        if (length := length + len(lines[0] if lines else rest)) > longest_line:
            raise TextFileError(f"line {number} is longer than {longest_line:,} characters; stopped there")
        if lines:
            lines[0] = "".join([*unfinished, lines[0]])
            unfinished.clear()
            length = len(rest)
        unfinished.append(rest)
        yield [(position, _encode(line)) for position, line in enumerate(lines, number)]
        number += len(lines)
    if last := _encode("".join(unfinished)):
        yield [(number, last)]


def _encode(line: str) -> bytes:
    # Files that were joined with `cat` have byte order marks further down too.
    return line.lstrip("\N{BYTE ORDER MARK}").encode(errors="surrogateescape")


def decode(file: IO[bytes]) -> Iterator[str]:
    """The text, piece by piece. A byte that is not UTF-8 becomes a lone surrogate."""
    read = getattr(file, "read1", file.read)
    block = b""
    while not CONCLUSIVE_START.match(block) and (more := read(BLOCK_BYTES)):
        block += more
    if archive := archive_format(block):
        raise TextFileError(
            f"{getattr(file, 'name', 'the input')} is {archive} data; unpack it or save it as text"
        )

    encoding = detect_encoding(block)
    decoder = codecs.getincrementaldecoder(encoding)("surrogateescape" if "utf-8" in encoding else "replace")
    while block:
        yield decoder.decode(block)
        block = read(BLOCK_BYTES)
    yield decoder.decode(b"", final=True)

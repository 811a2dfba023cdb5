"""Reads text files as people save them: UTF-8, UTF-16 or UTF-32, any line ending, with or without a BOM."""

import codecs
import io
import re
from collections.abc import Iterator
from itertools import chain
from typing import IO

from normalizer.errors import NormalizerError

# A line's number, from 1, and its UTF-8 bytes without the line ending.
Line = tuple[int, bytes]

# Large enough to make the cost of a read vanish, small enough not to matter to memory.
BLOCK_BYTES = 1 << 16
# Four bytes tell every encoding and archive below. So does a short line, which should not have to wait.
CONCLUSIVE_START = re.compile(rb".{4}|[ -~]+\n", re.DOTALL)

# A byte order mark, or else the zero bytes that surround Latin letters. The first match counts.
WIDE_ENCODINGS = {
    "utf-32-le": re.compile(rb"\xff\xfe\x00\x00|[^\x00]\x00\x00\x00"),
    "utf-32-be": re.compile(rb"\x00\x00\xfe\xff|\x00\x00\x00[\t-~]"),
    "utf-16-le": re.compile(rb"\xff\xfe|[^\x00]\x00[^\x00]\x00"),
    "utf-16-be": re.compile(rb"\xfe\xff|\x00[^\x00]\x00[^\x00]"),
}
ARCHIVES = {
    b"\x1f\x8b": "gzip",
    b"\x28\xb5\x2f\xfd": "zstd",
    b"\xfd7zX": "xz",
    b"PK\x03\x04": "zip (or Office)",
}


class TextFileError(NormalizerError):
    """A file is not text."""


def detect_encoding(start: bytes) -> str:
    return next((name for name, signature in WIDE_ENCODINGS.items() if signature.match(start)), "utf-8")


def archive_format(start: bytes) -> str | None:
    return next((name for signature, name in ARCHIVES.items() if start.startswith(signature)), None)


def read_lines(file: IO[bytes]) -> Iterator[Line]:
    """Every line, blank ones too. Invalid bytes in a UTF-8 file are left for the caller to judge."""
    return chain.from_iterable(read_blocks(file))


def read_blocks(file: IO[bytes]) -> Iterator[list[Line]]:
    """The lines that each read completes, so that a slow pipe's lines come as soon as they are written."""
    number = 1
    unfinished: list[str] = []
    for text in _decode(file):
        *lines, rest = text.split("\n")
        if lines:
            lines[0] = "".join([*unfinished, lines[0]])
            unfinished.clear()
        unfinished.append(rest)
        yield [(position, _encode(line)) for position, line in enumerate(lines, number)]
        number += len(lines)
    if last := _encode("".join(unfinished)):
        yield [(number, last)]


def _encode(line: str) -> bytes:
    # Files that were joined with `cat` have byte order marks further down too.
    return line.lstrip("\N{BYTE ORDER MARK}").encode(errors="surrogateescape")


def _decode(file: IO[bytes]) -> Iterator[str]:
    read = getattr(file, "read1", file.read)
    block = b""
    while not CONCLUSIVE_START.match(block) and (more := read(BLOCK_BYTES)):
        block += more
    if archive := archive_format(block):
        raise TextFileError(
            f"{getattr(file, 'name', 'the input')} is {archive} data; unpack it or save it as text"
        )

    encoding = detect_encoding(block)
    characters = codecs.getincrementaldecoder(encoding)(
        "surrogateescape" if encoding == "utf-8" else "replace"
    )
    decoder = io.IncrementalNewlineDecoder(characters, translate=True)
    while block:
        yield decoder.decode(block)
        block = read(BLOCK_BYTES)
    yield decoder.decode(b"", final=True)

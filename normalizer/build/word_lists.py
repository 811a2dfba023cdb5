"""Reads an operator's terms, kept words and readings: one entry a line."""

import re
import unicodedata
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from normalizer.errors import WordListError
from normalizer.textfiles import read_lines

Item = TypeVar("Item")

TERM = re.compile(r"[a-z]+(?:'[a-z]+)?")
# The decoder reads no longer word.
LONGEST_TERM = 24
LONGEST_SEQUENCE = 8
EMOJI_STYLE = "\N{VARIATION SELECTOR-16}"


def read_terms(path: Path | None) -> list[str]:
    return _read(path, _term)


def read_kept(path: Path | None) -> list[str]:
    return _read(path, _kept_word)


def read_readings(path: Path | None) -> list[tuple[str, str]]:
    readings = _read(path, _reading)
    # Keyboards differ in whether they send an emoji's style selector.
    return sorted(
        {*readings, *((form.replace(EMOJI_STYLE, "") or form, letter) for form, letter in readings)}
    )


def _read(path: Path | None, parse: Callable[[str], Item]) -> list[Item]:
    if path is None:
        return []
    try:
        with Path(path).open("rb") as file:
            lines = list(read_lines(file))
    except OSError as error:
        raise WordListError(f"cannot read {path}: {error.strerror}") from error

    items = set()
    for number, line in lines:
        try:
            entry = unicodedata.normalize("NFC", line.decode()).strip()
            if entry and not _is_comment(entry, parse):
                items.add(parse(entry))
        except UnicodeDecodeError:
            raise WordListError(f"{path}, line {number}: not UTF-8; save the file as UTF-8") from None
        except ValueError as error:
            raise WordListError(f"{path}, line {number}: {error}") from None
    return sorted(items, key=str)


def _is_comment(entry: str, parse: Callable[[str], object]) -> bool:
    # `# h` says that `#` may be read as h.
    if parse is _reading:
        return entry.startswith("#") and not re.fullmatch(r"\S+\s+[A-Za-z]", entry)
    return entry.startswith("#")


def _unquoted(entry: str) -> str:
    """A spreadsheet adds quotes and empty cells."""
    entry = entry.rstrip(",;\t ")
    return entry[1:-1].strip() if len(entry) > 2 and entry[0] == entry[-1] == '"' else entry


def _term(entry: str) -> str:
    term = _unquoted(entry).lower().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    if not TERM.fullmatch(term) or len(term) > LONGEST_TERM:
        raise ValueError(
            f"{entry!r} is not one word of up to {LONGEST_TERM} letters from a to z; "
            "put each word on its own line"
        )
    return term


def _kept_word(entry: str) -> str:
    # The model looks a word up without the punctuation around it.
    word = re.sub(r"^[\W_]+|[\W_]+$", "", _unquoted(entry))
    if len(word.split()) != 1:
        raise ValueError(f"{entry!r} is not one word; put each word on its own line")
    return word


def _reading(entry: str) -> tuple[str, str]:
    match = re.fullmatch(r"(\S+)\s+([A-Za-z])", entry) or re.fullmatch(r"(\S+)[,;]([A-Za-z])", entry)
    if not match:
        raise ValueError(f"{entry!r} is not a sequence, a space and one letter from a to z, such as `|-| h`")
    if len(match[1]) > LONGEST_SEQUENCE:
        raise ValueError(f"{match[1]!r} is longer than {LONGEST_SEQUENCE} characters")
    return match[1], match[2].lower()

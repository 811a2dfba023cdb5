"""Reads an operator's terms, aliases, kept words and readings: one entry a line."""

import csv
import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import islice
from pathlib import Path
from typing import TypeVar

import regex

from normalizer.errors import WordListError
from normalizer.textfiles import read_lines

Item = TypeVar("Item")

TERM = regex.compile(r"[\p{L}\p{M}]+(?:['\- ][\p{L}\p{M}]+)*")
ALIAS_PART = r"[\p{L}\p{M}0-9\p{Extended_Pictographic}\p{Emoji_Modifier}\p{Regional_Indicator}\u200d]+"
ALIAS = regex.compile(rf"{ALIAS_PART}(?:['\- ]{ALIAS_PART})*")
# A category becomes a metric's label.
CATEGORY = re.compile(r"\w[\w /&-]{0,39}")
DEFAULT_CATEGORY = "custom"
# The decoder reads no longer word.
LONGEST_TERM = 24
MOST_WORDS = 6
LONGEST_MEANING = 100
LONGEST_SEQUENCE = 8
# Lines of one list. More would take a running worker over ten seconds to apply.
MOST_LINES = 100_000
EMOJI_STYLE = "\N{VARIATION SELECTOR-16}"

# What a spreadsheet's header may call the first and the second column, and how far down a title may push it.
TERM_HEADINGS = ("term terms word words phrase keyword", "category categories type label class")
ALIAS_HEADINGS = ("alias aliases code word term from", "meaning means reading replacement to")
LAST_HEADER_ROW = 5


@dataclass(frozen=True)
class Lists:
    terms: dict[str, str] = field(default_factory=dict)  # each with its category
    aliases: dict[str, str] = field(default_factory=dict)  # each with its meaning
    kept: list[str] = field(default_factory=list)
    readings: list[tuple[str, str]] = field(default_factory=list)  # a form and its letter

    def __or__(self, other: "Lists") -> "Lists":
        """Where both have a term or an alias, the other's entry holds."""
        return Lists(
            dict(sorted((self.terms | other.terms).items())),
            dict(sorted((self.aliases | other.aliases).items())),
            sorted({*self.kept, *other.kept}),
            sorted({(form, letter) for form, letter in [*self.readings, *other.readings]}),
        )


def read_folder(folder: Path) -> Lists:
    """Any of the four files may be absent."""
    if not folder.is_dir():
        raise WordListError(f"cannot read the lists in {folder}: there is no such folder")
    terms, aliases, keep, readings = (
        path if (path := folder / f"{name}.txt").exists() else None
        for name in ("terms", "aliases", "keep", "readings")
    )
    return Lists(read_categories(terms), read_aliases(aliases), read_kept(keep), read_readings(readings))


def read_categories(path: Path | None) -> dict[str, str]:
    """Each term's category."""
    return _read_pairs(path, TERM_HEADINGS, _term)


def read_aliases(path: Path | None) -> dict[str, str]:
    return _read_pairs(path, ALIAS_HEADINGS, _alias)


def read_kept(path: Path | None) -> list[str]:
    return sorted({_parsed(path, number, _kept_word, entry) for number, entry in _entries(path)})


def read_readings(path: Path | None) -> list[tuple[str, str]]:
    # `# h` says that `#` may be read as h.
    entries = _entries(path, no_comment=r"\S+\s+[A-Za-z]")
    readings = {_parsed(path, number, _reading, entry) for number, entry in entries}
    # Keyboards differ in whether they send an emoji's style selector.
    return sorted(
        {*readings, *((form.replace(EMOJI_STYLE, "") or form, letter) for form, letter in readings)}
    )


def _entries(path: Path | None, no_comment: str = "") -> Iterator[tuple[int, str]]:
    if path is None:
        return
    try:
        with Path(path).open("rb") as file:
            lines = list(islice(read_lines(file), MOST_LINES + 1))
    except OSError as error:
        raise WordListError(f"cannot read {path}: {error.strerror}") from error
    if len(lines) > MOST_LINES:
        raise WordListError(f"{path}, line {len(lines)}: a list has at most {MOST_LINES:,} lines")
    for number, line in lines:
        try:
            entry = unicodedata.normalize("NFC", line.decode()).rstrip().lstrip(" ")
        except UnicodeDecodeError:
            raise WordListError(f"{path}, line {number}: not UTF-8; save the file as UTF-8") from None
        if entry.strip(',;\t "') and (not entry.startswith("#") or re.fullmatch(no_comment, entry)):
            yield number, entry


def _parsed(path: Path | None, number: int, parse: Callable[..., Item], *cells: str) -> Item:
    try:
        return parse(*cells)
    except ValueError as error:
        raise WordListError(f"{path}, line {number}: {error}") from None


def _read_pairs(
    path: Path | None, headings: tuple[str, str], parse: Callable[..., tuple[str, str]]
) -> dict[str, str]:
    rows = [(number, _cells(entry)) for number, entry in _entries(path) if not re.fullmatch("sep=.", entry)]
    for place, (_, cells) in enumerate(rows[:LAST_HEADER_ROW]):
        columns = [
            [column for column, cell in enumerate(cells) if cell.lower() in names.split()]
            for names in headings
        ]
        if all(columns):
            rows = [
                (number, [*(" ".join(row[found[0] : found[0] + 1]) for found in columns)])
                for number, row in rows[place + 1 :]
            ]
            break
    pairs: dict[str, str] = {}
    for number, cells in rows:
        key, value = _parsed(path, number, parse, *cells)
        if pairs.setdefault(key, value) != value:
            raise WordListError(
                f"{path}, line {number}: {key!r} is listed above with {pairs[key]!r}; keep one"
            )
    return dict(sorted(pairs.items()))


def _cells(entry: str) -> list[str]:
    """Without the quotes and the empty last cells that a spreadsheet adds."""
    found = re.search(r'^(?:"[^"]*"|[^",;\t=])*([,;\t=])', entry)
    [cells] = csv.reader([entry], delimiter=found[1] if found else ",", skipinitialspace=True)
    cells = [" ".join(cell.split()).strip("“”") for cell in cells]
    while len(cells) > 1 and not cells[-1]:
        cells.pop()
    return cells


def _phrase(text: str, pattern: "regex.Pattern[str]", allowed: str) -> str:
    phrase = text.replace("İ", "i").lower().replace("\N{RIGHT SINGLE QUOTATION MARK}", "'")
    if not pattern.fullmatch(phrase):
        raise ValueError(f"{text!r} is not a word or a phrase of {allowed}")
    parts = re.split("[ -]", phrase)
    if len(parts) > MOST_WORDS or max(map(len, parts)) > LONGEST_TERM:
        raise ValueError(f"{text!r} has more than {MOST_WORDS} words, or one of over {LONGEST_TERM} letters")
    return phrase


def _term(term: str, category: str = "", *rest: str) -> tuple[str, str]:
    if rest:
        raise ValueError("a line holds a term and at most its category; name more columns in a header")
    if category and not CATEGORY.fullmatch(category):
        raise ValueError(f"{category!r} is no category; use up to 40 letters, digits, spaces and hyphens")
    return _phrase(
        term, TERM, "letters; list it as it is meant, not as it is disguised"
    ), category.lower() or DEFAULT_CATEGORY


def _alias(alias: str, meaning: str = "", *rest: str) -> tuple[str, str]:
    if not meaning and " = " in alias:  # a spreadsheet's one quoted cell
        alias, _, meaning = alias.partition(" = ")
    meaning = meaning.rstrip(",; ")
    if rest or not meaning or len(meaning) > LONGEST_MEANING or not meaning.isprintable():
        raise ValueError("a line holds an alias, `=` and its meaning, such as `unalive = kill`")
    return _phrase(alias, ALIAS, "letters, digits and emoji"), meaning


def _kept_word(entry: str) -> str:
    # The model looks a word up without the punctuation around it.
    word = re.sub(r"^[\W_]+|[\W_]+$", "", entry)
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

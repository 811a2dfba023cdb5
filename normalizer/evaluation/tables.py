"""Reads JSON Lines, a JSON array, CSV or TSV into records. The content decides, not the file's name."""

import csv
import io
import json
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from normalizer.evaluation.errors import DataError
from normalizer.textfiles import read_lines

DELIMITERS = "\t,;|"
# Exports put a title or a few lines of notes above the header, never pages of them.
MAX_LINES_ABOVE_HEADER = 20

_QUOTED_CELL = re.compile(r'"((?:[^"]|"")*)"')
# Comments and Markdown fences are passed over here, to be refused as JSON and not as CSV.
_STARTS_AS_JSON = re.compile(r"(?:\s*(?:#|//|```).*\n)*\s*(?:\{|\[\s*[{\[\]])")


class Record(NamedTuple):
    # Where to look in the file, such as "line 7".
    place: str
    # By `column_key`.
    cells: dict[str, object]


def column_key(name: str) -> str:
    return name.strip().casefold()


def read_records(path: Path, wanted: Collection[str], notify: Callable[[str], None]) -> list[Record]:
    """The file's rows, without the blank ones. The header is the line that has most `wanted` columns."""
    content = _read_text(path, notify)
    if not _STARTS_AS_JSON.match(content):
        return list(_delimited_records(path, content.split("\n"), wanted))
    records = []
    for place, row in _json_rows(path, content):
        if not isinstance(row, dict):
            raise DataError(f'{path}, {place}: expected an object such as {{"text": "...", "label": "..."}}')
        records.append(Record(place, {column_key(name): value for name, value in row.items()}))
    return records


def _read_text(path: Path, notify: Callable[[str], None]) -> str:
    try:
        with path.open("rb") as file:
            content = b"\n".join(line for _, line in read_lines(file))
    except OSError as error:
        raise DataError(f"cannot read {path}: {error.strerror}") from error
    if content.startswith((b"PAR1", b"ARROW1", b"\xd0\xcf\x11\xe0")):
        raise DataError(f"{path} is not a text file; export it as JSON Lines, CSV or TSV")
    try:
        return content.decode()
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
    # Excel's plain "CSV" is Windows-1252, which all but never spells a valid UTF-8 sequence.
    if content.decode(errors="ignore").isascii():
        notify(
            f"{path} is not UTF-8 (line {line}), so it is read as Windows-1252; if wrong, save it as UTF-8"
        )
        return content.decode("cp1252", errors="replace")
    notify(f"{path} has invalid UTF-8, first on line {line}; it is read as U+FFFD")
    return content.decode(errors="replace")


def _json_rows(path: Path, content: str) -> Iterator[tuple[str, object]]:
    def parse(source: str, first_line: int) -> object:
        try:
            return json.loads(source, strict=False)
        except json.JSONDecodeError as error:
            raise DataError(
                f"{path}, line {first_line + error.lineno - 1}: not JSON ({error.msg}); "
                "write one object a line, or one array of objects"
            ) from error
        except (ValueError, RecursionError) as error:
            raise DataError(f"{path}, line {first_line}: a value is too large or too deep") from error

    if content.lstrip().startswith("["):
        rows = parse(content, 1)
        assert isinstance(rows, list)
        yield from ((f"item {number}", row) for number, row in enumerate(rows, 1))
    else:
        lines = enumerate(content.split("\n"), 1)
        yield from ((f"line {number}", parse(line, number)) for number, line in lines if line.strip())


def _delimited_records(path: Path, lines: list[str], wanted: Collection[str]) -> Iterator[Record]:
    # The default refuses a cell of over 128 kB.
    csv.field_size_limit(max(csv.field_size_limit(), sum(map(len, lines)) + len(lines)))
    top, delimiter = _find_header(lines, wanted)
    header = _header_cells(lines[top], delimiter)
    if repeated := [name for name, count in Counter(header).items() if count > 1 and name in wanted]:
        raise DataError(f"{path} has more than one column named {repeated[0]!r}; rename all but one")
    named_columns = max((position for position, name in enumerate(header, 1) if name), default=0)
    for number, cells in _rows(path, lines, top, delimiter):
        is_spilled = len(cells) > len(header) and any(cell.strip() for cell in cells[named_columns:])
        if is_spilled:
            raise DataError(
                f"{path}, line {number}: {len(cells)} cells under {len(header)} columns; "
                f"put double quotes around a text that contains {delimiter!r}"
            )
        if any(cell.strip() for cell in cells):
            yield Record(f"line {number}", dict(zip(header, cells, strict=False)))


def _find_header(lines: list[str], wanted: Collection[str]) -> tuple[int, str]:
    """The header's index and its delimiter. Without a wanted column, the first line of two cells or more."""

    def likeness(candidate: tuple[int, str]) -> tuple[int, int]:
        cells = _header_cells(lines[candidate[0]], candidate[1])
        return len(set(cells).intersection(wanted)), min(sum(map(bool, cells)), 2)

    tops = range(min(len(lines), MAX_LINES_ABOVE_HEADER + 1))
    return max(((top, delimiter) for top in tops for delimiter in DELIMITERS), key=likeness)


def _header_cells(line: str, delimiter: str) -> list[str]:
    cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
    return [column_key(cell) for cell in cells]


def _rows(path: Path, lines: list[str], top: int, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """The cells of each row below the header, and the number of the line that it starts on."""
    body = list(enumerate(lines[top + 1 :], top + 2))
    if delimiter == "\t" and _is_one_row_a_line(lines[top:]):
        # Many TSV files have no quoting, and there a text that opens with a quote would swallow rows.
        yield from ((number, [_unquote(cell) for cell in line.split("\t")]) for number, line in body)
        return

    # Whoever types a space after each delimiter may leave one after a closing quote too.
    is_typed = f"{delimiter} " in lines[top]
    source = io.StringIO("\n".join(line.rstrip(" ") if is_typed else line for _, line in body))
    reader = csv.reader(source, delimiter=delimiter, skipinitialspace=is_typed, strict=True)
    number = top + 2
    try:
        for cells in reader:
            yield number, cells
            number = top + 2 + reader.line_num
    except csv.Error as error:
        raise DataError(
            f'{path}, line {number}: a quote is not closed where its cell ends; write a quote in a text as ""'
        ) from error


def _unquote(cell: str) -> str:
    return match[1].replace('""', '"') if (match := _QUOTED_CELL.fullmatch(cell)) else cell


def _is_one_row_a_line(lines: list[str]) -> bool:
    """Whether each line has as many tabs as the first, so that quotes need not hold a cell together."""
    return all(line.count("\t") == lines[0].count("\t") for line in lines if line.strip())

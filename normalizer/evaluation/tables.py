"""Reads JSON Lines, a JSON array, CSV or TSV into records. The content decides, not the file's name."""

import io
import json
import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import NamedTuple

import ftfy

from normalizer.evaluation.errors import DataError
from normalizer.textfiles import read_lines
from normalizer.textfiles.rows import TableError, column_key, read_table

# Comments and Markdown fences are passed over here, to be refused as JSON and not as CSV.
_STARTS_AS_JSON = re.compile(r"(?:\s*(?:#|//|```).*\n)*\s*(?:\{|\[\s*[{\[\]])")


class Record(NamedTuple):
    # Where to look in the file, such as "line 7".
    place: str
    # By `column_key`.
    cells: dict[str, object]


def read_records(path: Path, wanted: Collection[str], notify: Callable[[str], None]) -> list[Record]:
    """The file's rows, without the blank ones. The header is the line that has most `wanted` columns."""
    content = _read_text(path, notify)
    if not _STARTS_AS_JSON.match(content):
        try:
            return list(_delimited_records(content, wanted)) if content.strip() else []
        except TableError as error:
            raise DataError(f"{path}: {error}") from error
    records = []
    for place, row in _json_rows(path, content):
        if not isinstance(row, dict):
            raise DataError(f'{path}, {place}: expected an object such as {{"text": "...", "label": "..."}}')
        records.append(Record(place, {column_key(name): value for name, value in row.items()}))
    return records


def _read_text(path: Path, notify: Callable[[str], None]) -> str:
    try:
        with path.open("rb") as file:
            lines = [line for _, line in read_lines(file)]
    except OSError as error:
        raise DataError(f"cannot read {path}: {error.strerror}") from error
    if lines and lines[0].startswith((b"PAR1", b"ARROW1", b"\xd0\xcf\x11\xe0")):
        raise DataError(f"{path} is not a text file; export it as JSON Lines, CSV or TSV")
    # Excel's plain "CSV" is Windows-1252. Line by line, one damaged row cannot garble the others.
    decoded = [ftfy.guess_bytes(line) for line in lines]
    if guessed := [number for number, (_, encoding) in enumerate(decoded, 1) if "utf-8" not in encoding]:
        notify(
            f"{path} is not UTF-8 (first on line {guessed[0]}), so such lines are read as Windows-1252; "
            "if that is wrong, save it as UTF-8"
        )
    return "\n".join(text for text, _ in decoded)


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


def _delimited_records(content: str, wanted: Collection[str]) -> Iterator[Record]:
    _, _, rows = read_table(io.BytesIO(content.encode(errors="replace")), wanted, "\t")
    header = list(map(column_key, next(rows).cells))
    if repeated := [name for name, count in Counter(header).items() if count > 1 and name in wanted]:
        raise TableError(f"there is more than one column named {repeated[0]!r}; rename all but one")
    for row in rows:
        if any(cell.strip() for cell in row.cells):
            yield Record(f"line {row.number}", dict(zip(header, row.cells, strict=False)))

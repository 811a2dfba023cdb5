"""CSV and TSV. A cell that is not ours is written again as it was spelled, quotes and all."""

import codecs
import io
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import IO

import orjson

from stream.tables.rows import QUOTED_CELL, Row, read_table
from stream.tables.table import CHUNK_ROWS, Chunk, Columns, TableError, Writer
from stream.terminal import printable

# Bounds a chunk of long rows, as the model needs many bytes for each character.
CHUNK_CHARACTERS = 1 << 20
# A spreadsheet runs a cell that starts with one of these.
FORMULA_SIGNS = ("=", "+", "-", "@")
MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF32_BE)


class DelimitedTable:
    place = "line"

    def __init__(self, file: IO[bytes], size: int | None, wanted: Collection[str], delimiter: str) -> None:
        self._file = file
        self.size = size
        # Excel reads UTF-8 only behind a byte order mark, so a file that had one gets one.
        self._has_mark = isinstance(file, io.BufferedReader) and file.peek().startswith(MARKS)
        self._dialect, self._above, self._rows = read_table(file, wanted, delimiter)
        self._header = next(self._rows)
        self._ending = _ending(self._header) or "\n"
        self.names = self._header.cells

    def depth(self, name: str) -> int:
        return 0

    def chunks(self, names: Sequence[str]) -> Iterator[Chunk]:
        rows: list[Row] = []
        characters = 0
        for row in self._rows:
            if any(cell.strip() for cell in row.cells[len(self.names) :]):
                raise TableError(
                    f"line {row.number} has {len(row.cells)} cells under {len(self.names)} columns; "
                    f"put double quotes around a text that contains {self._dialect.delimiter!r}"
                )
            rows.append(row)
            characters += len(row.raw)
            if len(rows) == CHUNK_ROWS or characters >= CHUNK_CHARACTERS:
                yield self._chunk(rows, names)
                rows, characters = [], 0
        if rows:
            yield self._chunk(rows, names)

    @contextmanager
    def writer(self, file: IO[bytes], sources: Mapping[str, str | None]) -> Iterator[Writer]:
        added = [name for name in sources if name not in self.names]
        header = [*self._dialect.spell(self._header), *(self._dialect.quote(name, False) for name in added)]
        mark = "\N{BYTE ORDER MARK}" * self._has_mark
        _write(file, "".join([mark, *self._above, self._dialect.delimiter.join(header), self._ending]))
        yield partial(self._write_rows, file, [*self.names, *added], sources)

    def _chunk(self, rows: list[Row], names: Sequence[str]) -> Chunk:
        cells = {}
        for name in names:
            column = self.names.index(name)
            cells[name] = [row.cells[column] if column < len(row.cells) else "" for row in rows]
        return Chunk([row.number for row in rows], cells, rows, self._file.tell() if self.size else 0)

    def _write_rows(
        self,
        file: IO[bytes],
        names: list[str],
        sources: Mapping[str, str | None],
        chunk: Chunk,
        written: Columns,
    ) -> None:
        dialect, width = self._dialect, len(self.names)
        columns = [
            (names.index(name), written[name], source, names.index(source or name))
            for name, source in sources.items()
        ]
        lines = []
        for index, row in enumerate(chunk.source):
            if not row.raw.strip("\r\n "):
                lines.append(row.raw)
                continue
            typed = dialect.spell(row)[:width]
            typed += [""] * (len(names) - len(typed))
            spelled = typed.copy()
            for column, values, source, source_column in columns if "".join(row.cells).strip() else ():
                value = values[index]
                if source is None:
                    spelled[column] = dialect.quote(orjson.dumps(value).decode(), False)
                elif value == (original := chunk.cells[source][index]):
                    spelled[column] = typed[source_column]
                else:
                    is_quoted = bool(QUOTED_CELL.fullmatch(typed[source_column]))
                    spelled[column] = dialect.quote(_harmless(value or "", original), is_quoted)
            lines.append(dialect.delimiter.join(spelled) + (_ending(row) or self._ending))
        _write(file, "".join(lines))


def _harmless(text: str, original: str) -> str:
    """An apostrophe marks a cell as text where the repair has brought a formula's sign to its start."""
    is_new = text.lstrip()[:1] != original.lstrip()[:1] or (
        text[:1] != original[:1] and not text[:1].isspace()
    )
    return "'" + text if is_new and text.lstrip().startswith(FORMULA_SIGNS) else text


def _ending(row: Row) -> str:
    return row.raw[len(row.raw.removesuffix("\n").removesuffix("\r")) :]


def _write(file: IO[bytes], text: str) -> None:
    if file.isatty():
        text = "\n".join("\t".join(map(printable, line.split("\t"))) for line in text.splitlines()) + "\n"
    file.write(text.encode())

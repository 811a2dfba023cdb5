"""Parquet. Other columns are handed on as Arrow arrays, and never become Python values."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from normalizer.textfiles.rows import TableError
from stream.events.model import Wanted
from stream.tables.parquet_reading import open_file, pieces, uses_int96_alone
from stream.tables.table import CHUNK_CHARACTERS, Chunk, Columns, Layout, Writer

# Chunks are gathered up to this size, as small row groups make a file slow to read.
ROW_GROUP_BYTES = 16 << 20

_TEXTS = pa.list_(pa.string())
_PLACE = {"field": pa.string(), "start": pa.int32(), "end": pa.int32()}
_EDIT = _PLACE | {"replacement": pa.string(), "defenses": _TEXTS}
_TERM = {"term": pa.string(), "category": pa.string()} | _PLACE
_REVEALED = pa.list_(pa.struct(_TERM))
_MATCHES = pa.list_(pa.struct(_TERM | {"how": pa.string(), "confidence": pa.float64()}))


class ParquetTable:
    place = "row"

    def __init__(self, file: IO[bytes], wanted: Wanted) -> None:
        with _reading():
            self._file = open_file(file)
        self._schema = self._file.schema_arrow
        self.names: list[str] = self._schema.names
        self.size: int | None = self._file.metadata.num_rows
        edit = _EDIT | ({"confidence": pa.float64()} if wanted.confidences else {})
        self._report_type = pa.struct(
            {"changed": pa.bool_(), "defenses": _TEXTS, "model": pa.string(), "skipped": pa.string()}
            | ({"edits": pa.list_(pa.struct(edit))} if wanted.edits else {})
            | ({"score": pa.float64(), "revealed": _REVEALED} if wanted.signals else {})
            | ({"matches": _MATCHES} if wanted.matches else {})
        )

    def depth(self, name: str) -> int | None:
        kind, depth = self._text_type(name), 0
        while pa.types.is_list(kind) or pa.types.is_large_list(kind):
            kind, depth = kind.value_type, depth + 1
        return depth if kind in (pa.string(), pa.large_string(), pa.string_view()) else None

    def describe(self, name: str) -> str:
        return str(self._schema.field(self.names.index(name)).type)

    def chunks(self, names: Sequence[str]) -> Iterator[Chunk]:
        done = 0
        with _reading():
            for piece in pieces(self._file):
                for rows, cells in self._cut(piece, names):
                    yield Chunk(range(done + 1, done + 1 + len(rows)), cells, rows, done + len(rows))
                    done += len(rows)

    def _cut(self, piece: Any, names: Sequence[str]) -> Iterator[tuple[Any, Columns]]:
        """By the size of the texts, which is far more than the piece's own where a dictionary holds them."""
        columns = {name: piece.column(self.names.index(name)) for name in names}
        if len(piece) > 1 and sum(map(_text_bytes, columns.values())) > CHUNK_CHARACTERS:
            middle = len(piece) // 2
            yield from self._cut(piece.slice(0, middle), names)
            yield from self._cut(piece.slice(middle), names)
        else:
            yield piece, {name: column.to_pylist() for name, column in columns.items()}

    @contextmanager
    def writer(self, file: IO[bytes], layout: Layout) -> Iterator[Writer]:
        kept = {position: name for position, name in enumerate(layout.names) if name is not None}
        positions, names = list(kept), list(kept.values())
        fields = [self._schema.field(position).with_name(name) for position, name in kept.items()]
        schema = pa.schema(fields, self._schema.metadata)
        for name, source in layout.sources.items():
            field = pa.field(name, self._report_type if source is None else self._text_type(source))
            schema = schema.set(names.index(name), field) if name in names else schema.append(field)
        # The `datasets` library would hold the file to the columns that its note lists.
        notes = {key: note for key, note in (schema.metadata or {}).items() if key != b"huggingface"}
        schema = schema.with_metadata(notes)
        gathered = []

        def write(chunk: Chunk, written: Columns) -> None:
            arrays = [
                pa.array(written[field.name], field.type)
                if field.name in written
                else chunk.source.column(positions[index])
                for index, field in enumerate(schema)
            ]
            gathered.append(pa.table(arrays, schema=schema))
            if sum(table.nbytes for table in gathered) >= ROW_GROUP_BYTES:
                flush()

        def flush() -> None:
            if gathered:
                parquet.write_table(pa.concat_tables(gathered))
            gathered.clear()

        int96 = uses_int96_alone(self._file)
        with pq.ParquetWriter(file, schema, use_deprecated_int96_timestamps=int96) as parquet:
            yield write
            flush()

    def _text_type(self, name: str) -> Any:
        kind = self._schema.field(self.names.index(name)).type
        if pa.types.is_null(kind):
            return pa.string()
        return kind.value_type if pa.types.is_dictionary(kind) else kind


def _text_bytes(column: Any) -> int:
    if not pa.types.is_dictionary(column.type):
        return int(column.nbytes)
    lengths = (pc.binary_length(part.dictionary).take(part.indices) for part in column.chunks)
    return sum(pc.sum(part, min_count=0).as_py() for part in lengths)


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except UnicodeDecodeError:
        raise TableError("a text in the Parquet file is not UTF-8") from None
    except (pa.ArrowException, OSError) as error:
        raise TableError(f"cannot read the Parquet file: {str(error).partition(chr(10))[0]}") from None

"""Parquet. Other columns are handed on as Arrow arrays, and never become Python values."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from stream.events.model import Wanted
from stream.tables.table import CHUNK_ROWS, Chunk, Columns, TableError, Writer

# Without a buffer of its own, the reader takes a whole row group into memory.
READ_BUFFER_BYTES = 1 << 20
# Chunks are gathered up to this size, as small row groups make a file slow to read.
ROW_GROUP_BYTES = 16 << 20

_TEXTS = pa.list_(pa.string())
_PLACE = {"field": pa.string(), "start": pa.int32(), "end": pa.int32()}
_EDIT = _PLACE | {"replacement": pa.string(), "defenses": _TEXTS}
_REVEALED = pa.list_(pa.struct({"term": pa.string(), "category": pa.string()} | _PLACE))


class ParquetTable:
    place = "row"

    def __init__(self, file: IO[bytes], wanted: Wanted) -> None:
        with _reading():
            self._file = pq.ParquetFile(file, buffer_size=READ_BUFFER_BYTES, pre_buffer=False)
        self._schema = self._file.schema_arrow
        self.names: list[str] = self._schema.names
        self.size: int | None = self._file.metadata.num_rows
        edit = _EDIT | ({"confidence": pa.float64()} if wanted.confidences else {})
        self._report_type = pa.struct(
            {"changed": pa.bool_(), "defenses": _TEXTS, "model": pa.string(), "skipped": pa.string()}
            | ({"edits": pa.list_(pa.struct(edit))} if wanted.edits else {})
            | ({"score": pa.float64(), "revealed": _REVEALED} if wanted.signals else {})
        )

    def depth(self, name: str) -> int:
        kind, depth = self._text_type(name), 0
        while pa.types.is_list(kind) or pa.types.is_large_list(kind):
            kind, depth = kind.value_type, depth + 1
        if kind not in (pa.string(), pa.large_string(), pa.string_view()):
            raise TableError(f"the column {name!r} holds {self._schema.field(name).type}, not text")
        return depth

    def chunks(self, names: Sequence[str]) -> Iterator[Chunk]:
        done = 0
        with _reading():
            for batch in self._file.iter_batches(CHUNK_ROWS, use_threads=False):
                numbers = range(done + 1, done + 1 + len(batch))
                done += len(batch)
                yield Chunk(numbers, {name: batch[name].to_pylist() for name in names}, batch, done)

    @contextmanager
    def writer(self, file: IO[bytes], sources: Mapping[str, str | None]) -> Iterator[Writer]:
        schema = self._schema
        for name, source in sources.items():
            field = pa.field(name, self._report_type if source is None else self._text_type(source))
            schema = schema.set(self.names.index(name), field) if name in self.names else schema.append(field)
        # The `datasets` library would hold the file to the columns that its note lists.
        notes = {key: note for key, note in (schema.metadata or {}).items() if key != b"huggingface"}
        schema = schema.with_metadata(notes)
        gathered = []

        def write(chunk: Chunk, written: Columns) -> None:
            arrays = [
                pa.array(written[field.name], field.type) if field.name in written else chunk.source[position]
                for position, field in enumerate(schema)
            ]
            gathered.append(pa.record_batch(arrays, schema=schema))
            if sum(batch.nbytes for batch in gathered) >= ROW_GROUP_BYTES:
                flush()

        def flush() -> None:
            if gathered:
                parquet.write_table(pa.Table.from_batches(gathered))
            gathered.clear()

        with pq.ParquetWriter(file, schema) as parquet:
            yield write
            flush()

    def _text_type(self, name: str) -> Any:
        kind = self._schema.field(name).type
        if pa.types.is_null(kind):
            return pa.string()
        return kind.value_type if pa.types.is_dictionary(kind) else kind


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except UnicodeDecodeError:
        raise TableError("a text in the Parquet file is not UTF-8") from None
    except (pa.ArrowException, OSError) as error:
        raise TableError(f"cannot read the Parquet file: {str(error).partition(chr(10))[0]}") from None

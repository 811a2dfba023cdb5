"""Reads a Parquet file with every value intact, in pieces of bounded size."""

from collections.abc import Iterator
from functools import partial
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from normalizer.textfiles.rows import TableError
from stream.tables.table import CHUNK_ROWS

# Without a buffer of its own, the reader takes a whole row group into memory.
READ_BUFFER_BYTES = 1 << 20
# Arrow reads by rows, and a file does not say how large they are, so few are read at a time.
MOST_ROWS_A_READ = 32
PIECE_BYTES = 8 << 20
# In microseconds: 64 bits of nanoseconds reach from the year 1677 to 2262.
LAST_NANOSECOND_TIME = 2**63 // 1000 - 1

_open = partial(pq.ParquetFile, buffer_size=READ_BUFFER_BYTES, pre_buffer=False)


def open_file(file: IO[bytes]) -> Any:
    """INT96, Spark's timestamp, holds more than any unit of Arrow's, so its values choose the unit."""
    fine, coarse = _open(file), _open(file, coerce_int96_timestamp_unit="us")
    paths = [column.path for column in fine.schema if column.physical_type == "INT96"]
    if not paths:
        return fine
    has_nanoseconds = has_far_dates = False
    for nanoseconds, microseconds in zip(_times(fine, paths), _times(coarse, paths), strict=True):
        # A far date overflows alike on both sides.
        has_nanoseconds |= bool((nanoseconds != microseconds * 1000).any())
        has_far_dates |= bool((np.abs(microseconds) > LAST_NANOSECOND_TIME).any())
    if has_nanoseconds and has_far_dates:
        raise TableError(
            f"the INT96 timestamps of {', '.join(paths)} have both nanoseconds and dates outside 1677 to "
            "2262, and one of them would be lost; write the file with timestamps in microseconds"
        )
    return coarse if has_far_dates else fine


def uses_int96_alone(parquet: Any) -> bool:
    """Arrow writes either every timestamp of a file as INT96, or none."""
    has_int96 = any(column.physical_type == "INT96" for column in parquet.schema)
    return has_int96 and all(column.logical_type.type != "TIMESTAMP" for column in parquet.schema)


def pieces(parquet: Any) -> Iterator[Any]:
    """Tables of at most `CHUNK_ROWS` rows, and not much over `PIECE_BYTES`."""
    schema = parquet.schema_arrow
    # Each read copies a column's whole dictionary, so those columns, whose rows are tiny, are read apart.
    coded = [field.name for field in schema if pa.types.is_dictionary(field.type)]
    if not coded or len(set(schema.names)) < len(schema):
        yield from _gathered(parquet, None)
        return
    reads = parquet.iter_batches(CHUNK_ROWS, columns=coded, use_threads=False)
    ahead = None
    for piece in _gathered(parquet, [name for name in schema.names if name not in coded]):
        while ahead is None or len(ahead) < len(piece):
            more = pa.Table.from_batches([next(reads)])
            ahead = pa.concat_tables([ahead, more]) if ahead else more
        columns = [(ahead if name in coded else piece)[name][: len(piece)] for name in schema.names]
        yield pa.table(columns, schema=schema)
        ahead = ahead.slice(len(piece))


def _gathered(parquet: Any, names: list[str] | None) -> Iterator[Any]:
    batches: list[Any] = []
    rows = size = 0
    for batch in parquet.iter_batches(_rows_a_read(parquet.metadata), columns=names, use_threads=False):
        if batches and (rows + len(batch) > CHUNK_ROWS or size >= PIECE_BYTES):
            yield pa.Table.from_batches(batches).combine_chunks()
            batches, rows, size = [], 0, 0
        batches.append(batch)
        rows += len(batch)
        size += batch.get_total_buffer_size()
    if batches:
        yield pa.Table.from_batches(batches).combine_chunks()


def _rows_a_read(metadata: Any) -> int:
    """Fewer still where a row group's own size shows that its rows are large."""
    groups = map(metadata.row_group, range(metadata.num_row_groups))
    row_bytes = max((group.total_byte_size // max(group.num_rows, 1) for group in groups), default=0)
    return int(max(1, min(MOST_ROWS_A_READ, PIECE_BYTES // max(row_bytes, 1))))


def _times(parquet: Any, paths: list[str]) -> Iterator[Any]:
    for batch in parquet.iter_batches(CHUNK_ROWS, columns=paths, use_threads=False):
        for column in batch.columns:
            yield from _times_within(column)


def _times_within(array: Any) -> Iterator[Any]:
    if pa.types.is_timestamp(array.type):
        yield array.cast(pa.int64()).fill_null(0).to_numpy()
    elif pa.types.is_struct(array.type):
        for child in array.flatten():
            yield from _times_within(child)
    elif pa.types.is_nested(array.type):
        yield from _times_within(array.values)

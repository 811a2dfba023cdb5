"""Replaces the two classes with which aiokafka's fetcher unpacks a response."""

from collections.abc import Iterator
from typing import Any

from aiokafka.consumer import fetcher
from aiokafka.record.default_records import _DefaultRecordBatchPy
from aiokafka.record.memory_records import MemoryRecords, _MemoryRecordsPy

from stream.worker.records import Record


def install() -> None:
    fetcher.MemoryRecords = _Batches
    fetcher.PartitionRecords = _BareRecords


class _Batches:
    """The compiled reader of one partition's batches, with the bytes kept for a second reading."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        compiled = MemoryRecords(data)
        self.has_next = compiled.has_next
        self.next_batch = compiled.next_batch
        self.size_in_bytes = compiled.size_in_bytes


class _BareRecords(fetcher.PartitionRecords):  # type: ignore[misc]
    """Yields the compiled reader's records as they are. Copying each into a dataclass triples the cost."""

    def __iter__(self) -> Iterator[Record]:
        records: Iterator[Record] = self._records_iterator
        return records

    def _consumer_record(self, _partition: object, record: Record) -> Record:
        return record

    def _unpack_records(self) -> Iterator[Record]:
        aborted = list(self._aborted_transactions)
        try:
            yield from super()._unpack_records()
        except UnicodeDecodeError:
            # Brokers accept a header name that is not UTF-8. It must not stop the partition.
            resume_at = self.next_fetch_offset
            self._records: Any = _LenientBatches(self._records.data)
            self._aborted_transactions: list[Any] = aborted
            self._aborted_producers.clear()
            yield from (record for record in super()._unpack_records() if record.offset >= resume_at)


class _LenientBatches(_MemoryRecordsPy):  # type: ignore[misc]
    """aiokafka's slow reader, made to read U+FFFD for what it cannot decode."""

    def next_batch(self) -> Any:
        batch = _LenientBatch(self._next_slice)
        self._cache_next()
        return batch


class _LenientBatch(_DefaultRecordBatchPy):  # type: ignore[misc]
    def _maybe_uncompress(self) -> None:
        super()._maybe_uncompress()
        self._buffer: bytearray = _LenientBytes(self._buffer)


class _LenientBytes(bytearray):
    def __getitem__(self, index: Any) -> Any:
        item = super().__getitem__(index)
        return _LenientBytes(item) if isinstance(index, slice) else item

    def decode(self, encoding: str = "utf-8", errors: str = "replace") -> str:
        return super().decode(encoding, errors)

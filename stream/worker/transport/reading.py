"""Reads a partition's part of a fetch response, no further than a batch has room for.

It takes the place of aiokafka's reader, which counts records and not bytes, unpacks a record batch whole,
and fails on the empty control batches that compaction leaves.
"""

import struct
from collections import deque
from collections.abc import Iterator
from functools import partial
from typing import Self

from aiokafka import TopicPartition, errors
from aiokafka.record.control_record import ABORT_MARKER, ControlRecord
from aiokafka.record.default_records import DefaultRecordBatch
from aiokafka.record.memory_records import MemoryRecords

from stream.kafka.marks import NO_EPOCH
from stream.worker.records import Fetch, Room, Source, UnreadRecord
from stream.worker.transport import internals
from stream.worker.transport.unpacking import (
    CONTROL_BIT,
    HEADER,
    TRANSACTIONAL_BIT,
    UNCOUNTED_BYTES,
    BatchHeader,
    Piece,
    pieces,
)

# Up to this size, a record that is past the worker's limit is still unpacked, to be a whole dead letter.
LARGEST_DEAD_LETTER_BYTES = 32 * 1024 * 1024
# What every format has at the start of a batch: its length, a leader's epoch or a checksum, and its format.
FRAME = struct.Struct(">8xiib")
CURRENT_FORMAT = 2


def install(max_record_bytes: int) -> None:
    internals.replace_unpacking(Batches, partial(PartitionReader, max_record_bytes))


class Batches:
    """The record batches in some bytes. The broker may have cut the last one short."""

    def __init__(self, data: bytes | None) -> None:
        self._data = data or b""

    def __iter__(self) -> Iterator[bytes]:
        start = 0
        while end := self._end_of_batch_at(start):
            yield self._data[start:end]
            start = end

    def has_next(self) -> bool:
        return bool(self._end_of_batch_at(0))

    def size_in_bytes(self) -> int:
        return len(self._data)

    def first_epoch(self) -> int:
        """The epoch of the leader that wrote the first batch."""
        _, epoch, magic = FRAME.unpack_from(self._data) if self.has_next() else (0, NO_EPOCH, 0)
        return epoch if magic >= CURRENT_FORMAT else NO_EPOCH

    def _end_of_batch_at(self, start: int) -> int:
        if start + FRAME.size > len(self._data):
            return 0
        end: int = start + UNCOUNTED_BYTES + FRAME.unpack_from(self._data, start)[0]
        if end < start + FRAME.size:
            raise errors.CorruptRecordException("a record batch states an impossible length")
        return end if end <= len(self._data) else 0


class PartitionReader:
    """To aiokafka it is a series of records, each of them itself, until `read_into` has read them all."""

    def __init__(
        self,
        max_record_bytes: int,
        partition: TopicPartition,
        batches: Batches,
        aborted: list[tuple[int, int]] | None,
        offset: int,
        *_options_of_aiokafka: object,
    ) -> None:
        self.next_fetch_offset = offset
        # Of the leader that wrote the last batch that was read.
        self.epoch = NO_EPOCH
        self._max_record_bytes = max_record_bytes
        self._partition = partition
        # Transactions that will be aborted, as their producer and first offset.
        self._coming_aborts = deque(sorted(aborted or (), key=lambda transaction: transaction[1]))
        self._aborting: set[int] = set()
        self._pieces = self._unpack(batches)
        self._rest: Piece | None = None
        self._is_done = False

    def __iter__(self) -> Iterator[Self]:
        while not self._is_done:
            yield self

    def read_into(self, fetch: Fetch, topic_id: str, room: Room) -> None:
        """Add records until `fetch` fills `room`. Its bytes may go one record over."""
        while (left := room.after(fetch)).is_left:
            piece, self._rest = self._rest or next(self._pieces, None), None
            if piece is None:
                self._is_done = True
                return
            (records, size), self._rest = _split(piece, left)
            if len(records) == 1 and (size > self._max_record_bytes or isinstance(records[0], UnreadRecord)):
                fetch.oversized.add(len(fetch.records))
            fetch.records += records
            fetch.sources += [
                Source(self._partition.topic, self._partition.partition, topic_id, self.epoch)
            ] * len(records)
            fetch.value_bytes += size
            self.next_fetch_offset = records[-1].offset + 1

    def _unpack(self, batches: Batches) -> Iterator[Piece]:
        for batch in batches:
            is_current = FRAME.unpack_from(batch)[2] >= CURRENT_FORMAT
            for records, size in self._committed_pieces(batch) if is_current else self._old_format(batch):
                # A batch comes whole, even when the offset that was asked for is in the middle of it.
                if records and records[0].offset < self.next_fetch_offset:
                    records = [record for record in records if record.offset >= self.next_fetch_offset]
                if records:
                    yield Piece(records, size)

    def _committed_pieces(self, batch: bytes) -> Iterator[Piece]:
        self._require_intact(DefaultRecordBatch(batch).validate_crc())
        header = BatchHeader(*HEADER.unpack_from(batch))
        self.epoch = header.leader_epoch
        last_offset = header.base_offset + header.last_offset_delta
        while self._coming_aborts and self._coming_aborts[0][1] <= last_offset:
            self._aborting.add(self._coming_aborts.popleft()[0])
        if header.attributes & CONTROL_BIT:
            # Compaction can leave a marker's header without the marker.
            if any(ControlRecord.parse(marker.key) == ABORT_MARKER for marker in DefaultRecordBatch(batch)):
                self._aborting.discard(header.producer_id)
        elif header.records and not (
            header.attributes & TRANSACTIONAL_BIT and header.producer_id in self._aborting
        ):
            yield from pieces(header, batch, max(self._max_record_bytes, LARGEST_DEAD_LETTER_BYTES))
        # Past the last record, where compaction has removed the ones after it.
        self.next_fetch_offset = max(self.next_fetch_offset, last_offset + 1)

    def _old_format(self, batch: bytes) -> Iterator[Piece]:
        """What brokers wrote before Kafka 0.11, with no transactions, headers or epochs."""
        messages = MemoryRecords(batch).next_batch()
        self._require_intact(messages.validate_crc())
        for record in messages:
            yield Piece([record], len(record.key or b"") + len(record.value or b""))

    def _require_intact(self, is_intact: bool) -> None:
        if not is_intact:
            topic, partition = self._partition
            raise errors.CorruptRecordException(
                f"offset {self.next_fetch_offset} of {topic!r}, partition {partition}, is in a corrupt batch"
            )


def _split(piece: Piece, room: Room) -> tuple[Piece, Piece | None]:
    """What fills the room, and the rest."""
    records, size = piece
    if len(records) <= room.records and size <= room.value_bytes:
        return piece, None
    count = taken = 0
    for record in records[: room.records]:
        count += 1
        taken += len(record.value or b"") + len(record.key or b"")
        for name, content in record.headers:
            taken += len(name) + len(content or b"")
        if taken >= room.value_bytes:
            break
    if count == len(records):
        return piece, None
    return Piece(records[:count], taken), Piece(records[count:], size - taken)

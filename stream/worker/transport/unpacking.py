"""Unpacks a Kafka record batch piece by piece, since a megabyte on the wire can hold gigabytes."""

import gzip
import io
import struct
from collections.abc import Callable, Iterator
from typing import NamedTuple, Protocol

import lz4.frame
import zstandard
from aiokafka import errors
from aiokafka.codec import snappy_decode
from aiokafka.record.default_records import DefaultRecordBatch
from aiokafka.record.util import decode_varint

from stream.worker.records import Record, UnreadRecord
from stream.worker.transport.internals import read_leniently

# What producers send at most by default, so that nearly every batch is one piece.
PIECE_BYTES = 1024 * 1024
# In memory a header takes up to 30 times its bytes. A large record with more than this is not unpacked.
MOST_HEADERS = 100_000
# A record's attributes, and the varints of its timestamp and offset, are within this.
RECORD_START_BYTES = 16

HEADER = struct.Struct(">qiibIhiqqqhii")
# The length that a batch states leaves out its own field and the offset before it.
UNCOUNTED_BYTES = 12
CODEC_BITS, TRANSACTIONAL_BIT, CONTROL_BIT = 0x07, 0x10, 0x20


class BatchHeader(NamedTuple):
    base_offset: int
    length: int
    leader_epoch: int
    magic: int
    crc: int
    attributes: int
    last_offset_delta: int
    first_timestamp: int
    last_timestamp: int
    producer_id: int
    producer_epoch: int
    base_sequence: int
    records: int


class Piece(NamedTuple):
    """Up to `PIECE_BYTES` of records, or one record that is larger."""

    records: list[Record]
    size: int


class Readable(Protocol):
    def read(self, size: int, /) -> bytes: ...


# By their numbers in a batch's attributes.
CODECS: dict[int, Callable[[bytes], Readable]] = {
    0: io.BytesIO,
    1: lambda packed: gzip.GzipFile(fileobj=io.BytesIO(packed)),
    # Snappy cannot be read in parts, but it shrinks nothing more than about 20 times.
    2: lambda packed: io.BytesIO(snappy_decode(packed)),
    3: lambda packed: lz4.frame.LZ4FrameFile(io.BytesIO(packed)),
    4: lambda packed: zstandard.ZstdDecompressor().stream_reader(packed, read_across_frames=True),
}


def pieces(header: BatchHeader, batch: bytes, largest_record: int) -> Iterator[Piece]:
    """A record of more than `largest_record` bytes comes as an `UnreadRecord`."""
    codec = header.attributes & CODEC_BITS
    if not codec and len(batch) <= PIECE_BYTES:
        yield Piece(_records(batch), len(batch))
        return
    if codec not in CODECS:
        raise errors.UnsupportedCodecError(f"a record batch has the unknown codec {codec}")
    packed = batch[HEADER.size :]
    body = CODECS[codec](packed).read(PIECE_BYTES + 1)
    if len(body) <= PIECE_BYTES:
        yield _piece(header, [body], header.records)
    else:
        yield from _split(header, CODECS[codec](packed), largest_record)


def _split(header: BatchHeader, stream: Readable, largest_record: int) -> Iterator[Piece]:
    parts: list[bytes] = []
    count = size = 0
    for _ in range(header.records):
        prefix = _read(stream, 1)
        while prefix[-1] & 0x80:
            prefix += _read(stream, 1)
        length, _ = decode_varint(bytearray(prefix), 0)
        if parts and size + len(prefix) + length > PIECE_BYTES:
            yield _piece(header, parts, count)
            parts, count, size = [], 0, 0
        if length > PIECE_BYTES:
            yield _large_record(header, stream, prefix, length, largest_record)
        else:
            parts += prefix, _read(stream, length)
            count, size = count + 1, size + len(prefix) + length
    if parts:
        yield _piece(header, parts, count)


def _large_record(header: BatchHeader, stream: Readable, prefix: bytes, length: int, largest: int) -> Piece:
    body = _read(stream, length if length <= largest else RECORD_START_BYTES)
    _timestamp_delta, position = _varint(body, 1)
    offset_delta, position = _varint(body, position)
    if length <= largest and _header_count(body, position) <= MOST_HEADERS:
        return _piece(header, [prefix, body], 1)
    for passed in range(len(body), length, PIECE_BYTES):
        _read(stream, min(PIECE_BYTES, length - passed))
    return Piece([UnreadRecord(header.base_offset + offset_delta)], length)


def _header_count(record: bytes, key_position: int) -> int:
    position = key_position
    for _ in ("key", "value"):
        length, position = _varint(record, position)
        position += max(length, 0)
    return _varint(record, position)[0]


def _varint(data: bytes, position: int) -> tuple[int, int]:
    """Its value, and the position after it."""
    value, length = decode_varint(bytearray(data[position : position + RECORD_START_BYTES]), 0)
    return value, position + length


def _read(stream: Readable, size: int) -> bytes:
    data = stream.read(size)
    if len(data) != size:
        raise errors.CorruptRecordException("a record batch ends in the middle of a record")
    return data


def _piece(header: BatchHeader, parts: list[bytes], count: int) -> Piece:
    """The records, read as an uncompressed batch of their own so that the compiled reader does the work."""
    size = sum(map(len, parts))
    plain = header._replace(
        length=HEADER.size - UNCOUNTED_BYTES + size, attributes=header.attributes & ~CODEC_BITS, records=count
    )
    return Piece(_records(b"".join([HEADER.pack(*plain), *parts])), size)


def _records(uncompressed_batch: bytes) -> list[Record]:
    try:
        return list(DefaultRecordBatch(uncompressed_batch))
    except UnicodeDecodeError:
        # Brokers accept a header name that is not UTF-8. It must not stop the partition.
        return read_leniently(uncompressed_batch)

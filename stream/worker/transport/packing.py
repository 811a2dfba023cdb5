"""Makes Kafka record batches. Their producer's id and sequence number are filled in at each sending."""

import gzip
from collections.abc import Callable
from functools import partial
from itertools import islice
from typing import NamedTuple

from aiokafka.codec import lz4_encode, snappy_encode, zstd_encode
from aiokafka.record.default_records import DefaultRecordBatchBuilder
from aiokafka.record.util import calc_crc32c

from stream.worker.records import Destination, Outgoing
from stream.worker.transport.unpacking import HEADER, TRANSACTIONAL_BIT, UNCOUNTED_BYTES, BatchHeader

# By name: the number in a batch's attributes, and the encoder.
CODECS: dict[str, tuple[int, Callable[[bytes], bytes]]] = {
    "none": (0, bytes),
    # aiokafka's level 9 can take a minute over one record of two letters.
    "gzip": (1, partial(gzip.compress, compresslevel=6)),
    "snappy": (2, snappy_encode),
    "lz4": (3, lz4_encode),
    "zstd": (4, zstd_encode),
}
# The checksum's place in the header. It covers all that follows it.
CRC_START, CRC_END = 17, 21


class ProducerId(NamedTuple):
    number: int
    epoch: int


class Parcel(NamedTuple):
    """One Kafka record batch. A broker takes or refuses it as a whole."""

    destination: Destination
    records: list[Outgoing]
    codec: str
    header: BatchHeader
    body: bytes

    @property
    def size(self) -> int:
        return HEADER.size + len(self.body)

    def sealed(self, producer: ProducerId, sequence: int, is_transactional: bool) -> bytearray:
        header = self.header._replace(
            length=self.size - UNCOUNTED_BYTES,
            # Without this bit, a batch stays visible when its transaction is aborted.
            attributes=CODECS[self.codec][0] | (TRANSACTIONAL_BIT if is_transactional else 0),
            producer_id=producer.number,
            producer_epoch=producer.epoch,
            base_sequence=sequence,
        )
        batch = bytearray(HEADER.pack(*header))
        batch += self.body
        batch[CRC_START:CRC_END] = calc_crc32c(memoryview(batch)[CRC_END:]).to_bytes(CRC_END - CRC_START)
        return batch


def pack(destination: Destination, records: list[Outgoing], size: int, codec: str) -> list[Parcel]:
    """As few parcels as hold the records, in order. A first record fits whatever its size."""
    parcels = []
    start = 0
    while start < len(records):
        builder = DefaultRecordBatchBuilder(2, 0, 0, -1, -1, 0, size)
        append, count = builder.append, 0
        for _, timestamp, key, value, headers in islice(records, start, None):
            if append(count, timestamp, key, value, headers) is None:
                break
            count += 1
        plain = builder.build()
        body = CODECS[codec][1](bytes(memoryview(plain)[HEADER.size :]))
        header = BatchHeader(*HEADER.unpack_from(plain))
        parcels.append(Parcel(destination, records[start : start + count], codec, header, body))
        start += count
    return parcels

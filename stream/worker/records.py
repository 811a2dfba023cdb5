"""What passes between the transport and the rest of the worker."""

from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple, Protocol

# Of unpacked records, with their keys and headers. It bounds the worker's memory and the model's work.
BATCH_BYTES = 2 * 1024 * 1024

Headers = list[tuple[str, bytes | None]]


class Record(Protocol):
    @property
    def offset(self) -> int: ...
    @property
    def timestamp(self) -> int | None: ...
    @property
    def key(self) -> bytes | None: ...
    @property
    def value(self) -> bytes | None: ...
    @property
    def headers(self) -> Headers: ...


@dataclass(slots=True)
class UnreadRecord:
    """Stands for a record that is too large even to unpack. Only its place is known."""

    offset: int
    timestamp: int | None = None
    key: bytes | None = None
    value: bytes | None = None
    headers: Headers = field(default_factory=list)


@dataclass(slots=True, repr=False)
class Fetch:
    """One Faust event: the records that were waiting, from any number of partitions."""

    records: list[Record] = field(default_factory=list)
    # Aligned with `records`, and numbered by `stream.kafka.topics.Inputs`.
    partitions: list[int] = field(default_factory=list)
    # By partition, the offset to commit once all is delivered. It is beyond the last record where
    # transaction markers, aborted records or compacted ones follow, so it may move with no record at all.
    positions: dict[int, int] = field(default_factory=dict)
    # The size of the records once unpacked, keys and headers included.
    value_bytes: int = 0
    # The indexes of the records that are past ATN_MAX_RECORD_BYTES.
    oversized: set[int] = field(default_factory=set)

    def extend(self, later: "Fetch") -> None:
        self.oversized |= {len(self.records) + index for index in later.oversized}
        self.records += later.records
        self.partitions += later.partitions
        self.positions |= later.positions
        self.value_bytes += later.value_bytes


class Room(NamedTuple):
    """How much more a batch can hold."""

    records: int
    value_bytes: int

    def after(self, fetch: Fetch) -> "Room":
        return Room(self.records - len(fetch.records), self.value_bytes - fetch.value_bytes)

    @property
    def is_left(self) -> bool:
        return self.records > 0 and self.value_bytes > 0


def empty_batch(batch_size: int) -> Room:
    return Room(batch_size, BATCH_BYTES)


class Destination(NamedTuple):
    topic: str
    partition: int


# A record to write: its source's index in the fetch, timestamp (None is now), key, value and headers.
# There is one for each post, and a plain tuple costs a tenth of a named one.
Outgoing = tuple[int, int | None, bytes | None, bytes | None, Headers]


class Refusal(Enum):
    """Why a broker will never take a record as it is."""

    TOO_LARGE = "it is larger than the topic's max.message.bytes"
    TIMESTAMP = "its timestamp is outside the topic's message.timestamp.before.max.ms or .after.max.ms"
    INVALID = "the broker finds it invalid, as a compacted topic does a record without a key"

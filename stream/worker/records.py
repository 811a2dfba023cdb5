"""What passes between the transport and the rest of the worker."""

from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple, Protocol

from stream.kafka.marks import NO_EPOCH, Mark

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


class Source(NamedTuple):
    """The log that a record was read from. With an offset, it names one post for good."""

    topic: str
    partition: int
    topic_id: str = ""
    # Of the leader that wrote the record.
    epoch: int = NO_EPOCH


class Position(NamedTuple):
    """An offset to commit, with the mark that it had when it was reached."""

    offset: int
    mark: Mark


# By topic and partition.
Positions = dict[tuple[str, int], Position]


@dataclass(slots=True, repr=False)
class Fetch:
    """One Faust event: the records that were waiting, from any number of partitions."""

    records: list[Record] = field(default_factory=list)
    # One for each record.
    sources: list[Source] = field(default_factory=list)
    # What to commit once all is delivered. A position is beyond the last record where transaction markers,
    # aborted records or compacted ones follow, so it may move with no record at all.
    positions: Positions = field(default_factory=dict)
    # The size of the records once unpacked, keys and headers included.
    value_bytes: int = 0
    # The indexes of the records that are past ATN_MAX_RECORD_BYTES.
    oversized: set[int] = field(default_factory=set)
    # Whether the brokers had more records than it took.
    has_more: bool = False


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


class Outputs(NamedTuple):
    """What the brokers last said of the two topics that are written."""

    partitions: int
    dead_letter_partitions: int
    # In seconds. The output of an older post is stamped anew.
    longest_age: float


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

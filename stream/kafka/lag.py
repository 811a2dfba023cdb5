"""How far a consumer group is behind, read from the brokers and so true whatever its workers do."""

import time
from dataclasses import dataclass

from confluent_kafka import (
    OFFSET_BEGINNING,
    OFFSET_END,
    Consumer,
    KafkaError,
    KafkaException,
    TopicPartition,
)

from stream.errors import BrokerError
from stream.kafka.client import REQUEST_SECONDS, Client
from stream.kafka.connection import ConnectionSettings

# A partition whose oldest record has not come by then is reported without its age.
PEEK_SECONDS = 3.0
READER_OPTIONS = {
    # The reader names the group to see its offsets, but never joins it and never commits.
    "enable.auto.commit": False,
    "enable.auto.offset.store": False,
    # The end is the high watermark, as it is for Kafka's own consumer-groups tool.
    "isolation.level": "read_uncommitted",
    "enable.partition.eof": True,
    "auto.offset.reset": "earliest",
    # One record of each partition is wanted, so fetch little and never wait for more.
    "max.partition.fetch.bytes": 64 * 1024,
    "queued.max.messages.kbytes": 1024,
    "fetch.wait.max.ms": 10,
    "fetch.queue.backoff.ms": 10,
}


@dataclass(frozen=True)
class PartitionLag:
    partition: int
    start: int
    end: int
    committed: int | None
    seconds: float | None
    """The age of the oldest waiting record by its timestamp: 0 with none waiting, None when unknown."""

    @property
    def position(self) -> int:
        return resume_position(self.start, self.end, self.committed)

    @property
    def records(self) -> int:
        return self.end - self.position


@dataclass(frozen=True)
class Lag:
    group: str
    topic: str
    partitions: tuple[PartitionLag, ...]
    read_at: float
    """On the monotonic clock."""

    @property
    def total(self) -> int:
        return sum(partition.records for partition in self.partitions)

    @property
    def seconds(self) -> float | None:
        """The age of the oldest waiting record of all."""
        ages = [lag.seconds for lag in self.partitions if lag.records and lag.seconds is not None]
        return max(ages, default=None if self.total else 0.0)


def resume_position(start: int, end: int, committed: int | None) -> int:
    """Where the group reads next. With no commit, or one that is out of range, that is the start."""
    return committed if committed is not None and start <= committed <= end else start


def group_failure(group: str, error: KafkaError) -> BrokerError:
    if error.code() == KafkaError.GROUP_AUTHORIZATION_FAILED:
        return BrokerError(f"not authorized to use the group {group!r}: grant this user Read on it")
    return BrokerError(f"cannot read the offsets of the group {group!r}: {error.str()}")


def offset_ranges(consumer: Consumer, topic: str, partitions: list[int]) -> dict[int, range]:
    """The offsets that each partition holds, in two requests a broker however many partitions it has."""

    def offsets_at(moment: int) -> dict[int, int]:
        asked = [TopicPartition(topic, partition, moment) for partition in partitions]
        return _offsets(consumer.offsets_for_times(asked, timeout=REQUEST_SECONDS))

    try:
        starts, ends = offsets_at(OFFSET_BEGINNING), offsets_at(OFFSET_END)
    except KafkaException as error:
        raise BrokerError(f"cannot read the offsets of the topic {topic!r}: {error.args[0].str()}") from None
    return {partition: range(starts[partition], ends[partition]) for partition in partitions}


def committed_offsets(consumer: Consumer, group: str, topic: str, partitions: list[int]) -> dict[int, int]:
    """The group's offsets, for the partitions where it has one."""
    asked = [TopicPartition(topic, partition) for partition in partitions]
    try:
        offsets = _offsets(consumer.committed(asked, timeout=REQUEST_SECONDS))
    except KafkaException as error:
        raise group_failure(group, error.args[0]) from None
    return {partition: offset for partition, offset in offsets.items() if offset >= 0}


def _offsets(answers: list[TopicPartition]) -> dict[int, int]:
    for answer in answers:
        if answer.error is not None:
            raise KafkaException(answer.error)
    return {answer.partition: answer.offset for answer in answers}


class LagReader:
    """Use it from one thread at a time."""

    def __init__(self, settings: ConnectionSettings, topic: str, group: str) -> None:
        self._topic = topic
        self._group = group
        self._client = Client(Consumer, settings, {"group.id": group, **READER_OPTIONS})

    def read(self) -> Lag:
        consumer = self._client.handle
        partitions = self._client.partitions(self._topic)
        # Commits first: read after the ends, a fresh commit could lie beyond its partition's end.
        committed = committed_offsets(consumer, self._group, self._topic, partitions)
        held = offset_ranges(consumer, self._topic, partitions)
        read_at, now = time.monotonic(), time.time()
        waiting = {
            partition: position
            for partition, offsets in held.items()
            if (position := resume_position(offsets.start, offsets.stop, committed.get(partition))) in offsets
        }
        ages = self._ages(waiting, now)
        lags = tuple(
            PartitionLag(
                partition,
                offsets.start,
                offsets.stop,
                committed.get(partition),
                ages.get(partition) if partition in waiting else 0.0,
            )
            for partition, offsets in held.items()
        )
        return Lag(self._group, self._topic, lags, read_at)

    def close(self) -> None:
        self._client.handle.close()

    def _ages(self, positions: dict[int, int], now: float) -> dict[int, float]:
        """The age of the first record at or after each position, where it can be read."""
        consumer = self._client.handle
        unread = {number: TopicPartition(self._topic, number, offset) for number, offset in positions.items()}
        ages: dict[int, float] = {}
        consumer.incremental_assign(list(unread.values()))
        try:
            deadline = time.monotonic() + PEEK_SECONDS
            while unread and (remaining := deadline - time.monotonic()) > 0:
                record = consumer.poll(remaining)
                if record is None or (partition := record.partition()) is None or partition not in unread:
                    continue
                consumer.incremental_unassign([unread.pop(partition)])
                error = record.error()
                if error is None and (milliseconds := record.timestamp()[1]) > 0:
                    ages[partition] = max(0.0, now - milliseconds / 1000)
                elif error is not None and error.code() == KafkaError._PARTITION_EOF:
                    # Only a transaction's marker was waiting.
                    ages[partition] = 0.0
        finally:
            consumer.incremental_unassign(list(unread.values()))
        return ages

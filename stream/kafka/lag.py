"""How far a consumer group is behind, read from the brokers and so true whatever its workers do."""

import time
from collections.abc import Container
from dataclasses import dataclass

from confluent_kafka import Consumer

from stream.kafka.client import Client
from stream.kafka.connection import ConnectionSettings
from stream.kafka.fetching import Fetcher
from stream.kafka.lag_age import ages
from stream.kafka.offsets import committed_offsets, offset_ranges

# The end is then the high watermark, as it is for Kafka's own consumer-groups tool, and a commit that is
# pending in a transaction is not waited for.
OPTIONS = {"enable.auto.commit": False, "isolation.level": "read_uncommitted"}


@dataclass(frozen=True)
class PartitionLag:
    partition: int
    start: int
    end: int
    committed: int | None
    seconds: float | None
    """The age of the batch with the oldest waiting record: 0 with none waiting, None when unknown."""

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


class LagReader:
    """Use it from one thread at a time."""

    def __init__(self, settings: ConnectionSettings, topic: str, group: str) -> None:
        self._topic = topic
        self._group = group
        # It names the group to see its offsets, but never joins it and never commits.
        self._client = Client(Consumer, settings, {"group.id": group, **OPTIONS})
        self._fetcher = Fetcher(settings, self._client, topic, committed_only=False)

    def read(self, ages_of: Container[int] | None = None) -> Lag:
        """Each age costs a fetch, so `ages_of` can limit them to some partitions."""
        consumer = self._client.handle
        partitions = self._client.partitions(self._topic)
        # Commits first: read after the ends, a fresh commit could lie beyond its partition's end.
        committed = committed_offsets(consumer, self._group, self._topic, partitions)
        held = offset_ranges(consumer, self._topic, partitions)
        read_at = time.monotonic()
        waiting = {
            partition: range(resume_position(kept.start, kept.stop, committed.get(partition)), kept.stop)
            for partition, kept in held.items()
        }
        wanted = [number for number in waiting if waiting[number] and (ages_of is None or number in ages_of)]
        seconds = ages(self._fetcher, {number: waiting[number] for number in wanted})
        lags = tuple(
            PartitionLag(
                partition,
                offsets.start,
                offsets.stop,
                committed.get(partition),
                seconds.get(partition) if waiting[partition] else 0.0,
            )
            for partition, offsets in held.items()
        )
        return Lag(self._group, self._topic, lags, read_at)

    def close(self) -> None:
        self._fetcher.close()
        self._client.handle.close()

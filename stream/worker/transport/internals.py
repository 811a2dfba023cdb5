"""Every private name of aiokafka and Faust that the worker uses. No other module touches one.

Both libraries are pinned. After an upgrade, tests/stream/worker/test_internals.py names what has gone.
"""

from collections.abc import Awaitable, Callable, Iterator
from functools import partial
from typing import Any, cast

import faust
from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition, client, errors
from aiokafka.consumer import fetcher
from aiokafka.producer.message_accumulator import BatchBuilder
from aiokafka.protocol.metadata import MetadataRequest
from aiokafka.record.default_records import _DefaultRecordBatchPy
from faust.transport.drivers import aiokafka as driver
from faust.types import ConsumerT
from mode import Service

from stream.worker.records import Outgoing, Record

# Kafka's sequence numbers wrap to zero here. aiokafka's would turn negative.
SEQUENCE_NUMBERS = 2**31

Send = Callable[..., Awaitable[Any]]


def forbid_topic_creation() -> None:
    """Or a broker with the default `auto.create.topics.enable` would make a deleted topic again."""
    client.MetadataRequest = partial(MetadataRequest, allow_auto_topic_creation=False)


def replace_unpacking(batches: Callable[..., object], reader: Callable[..., object]) -> None:
    """The fetcher wraps a partition's part of a response in `batches`, and that in `reader`."""
    fetcher.MemoryRecords = batches
    fetcher.PartitionRecords = reader


def wrap_fetch_requests(consumers_fetcher: Any, wrap: Callable[[Send], Send]) -> None:
    """What is wrapped takes an assignment, a broker's id and a request."""
    consumers_fetcher._proc_fetch_request = wrap(consumers_fetcher._proc_fetch_request)


class ConsumerInternals:
    def __init__(self, consumer: AIOKafkaConsumer) -> None:
        self._consumer = consumer
        self.client = consumer._client

    @property
    def fetcher(self) -> Any:
        return self._consumer._fetcher

    @property
    def has_coordinator(self) -> bool:
        return self._consumer._coordinator.coordinator_id is not None

    def delay_prefetching(self, seconds: float) -> None:
        """How long a broker is not asked again while its last response is unread."""
        self.fetcher._prefetch_backoff = seconds

    def states(self) -> dict[TopicPartition, Any]:
        """The position of each assigned partition, and when its broker last answered."""
        subscription = self._consumer._subscription.subscription
        if subscription is None or subscription.assignment is None:
            return {}
        return cast(dict[TopicPartition, Any], subscription.assignment._tp_state)

    def source_of(self, partition: TopicPartition) -> int | None:
        """The broker that is asked for its records: the leader, or a replica in our rack."""
        return cast(int | None, self.fetcher._select_read_replica(partition))

    def unread(self) -> list[TopicPartition]:
        return list(self.fetcher._records)

    def has_error_waiting(self, partition: TopicPartition) -> bool:
        return isinstance(self.fetcher._records.get(partition), fetcher.FetchError)

    def raise_if_broken(self) -> None:
        """A background task that has failed leaves the consumer alive and idle."""
        self._consumer._coordinator.check_errors()
        for task in (self.fetcher.error_future, self.client._sync_task):
            if task.done():
                raise task.exception() or errors.ConsumerStoppedError()


class ProducerInternals:
    """Sends whole record batches, which aiokafka's public way does one at a time and slowly."""

    def __init__(self, producer: AIOKafkaProducer) -> None:
        self._producer = producer
        self._accumulator = producer._message_accumulator
        # A partition without a leader is waited for, until the stall timeout ends the worker.
        self._accumulator._batch_ttl = float("inf")

    def enqueue(self, builder: BatchBuilder, partition: TopicPartition) -> Any:
        """The queued batch, which has a `future` and a `retry_count`."""
        if self._accumulator._exception is not None:
            raise self._accumulator._exception
        return self._accumulator._append_batch(builder, partition)

    def settle_sequence(self, partition: TopicPartition, refused_records: int) -> None:
        """The broker still expects the sequence number of a refused batch, but aiokafka has moved on."""
        sequences = self._producer._txn_manager._sequence_numbers
        sequences[partition] = (sequences[partition] - refused_records) % SEQUENCE_NUMBERS

    async def abandon(self) -> None:
        """Unlike aiokafka's own `stop`, it does not wait for what a failure has left unsent."""
        self._producer._closed = True
        await self._producer.client.close()


def fill(builder: BatchBuilder, records: Iterator[Outgoing]) -> int:
    """Append records until one does not fit, and count those that did. A first record always fits."""
    # The compiled builder within: its wrapper doubles the cost of a record.
    append = builder._builder.append
    count = 0
    for _, timestamp, key, value, headers in records:
        if append(count, timestamp, key, value, headers) is None:
            break
        count += 1
    builder._relative_offset = count
    return count


def read_leniently(uncompressed_batch: bytes) -> list[Record]:
    """With aiokafka's slow reader, made to read U+FFFD for what it cannot decode."""
    batch = _DefaultRecordBatchPy(uncompressed_batch)
    batch._buffer = LenientBytes(batch._buffer)
    return list(batch)


class LenientBytes(bytearray):
    def __getitem__(self, index: Any) -> Any:
        item = super().__getitem__(index)
        return LenientBytes(item) if isinstance(index, slice) else item

    def decode(self, encoding: str = "utf-8", errors: str = "replace") -> str:
        return super().decode(encoding, errors)


class StatelessApp(faust.App):
    """A Faust app that makes no folder, and lets a subclass make its consumer."""

    def make_consumer(self, *arguments: Any, **options: Any) -> ConsumerT:
        raise NotImplementedError

    def _new_consumer(self) -> ConsumerT:
        return self.make_consumer(
            self.transport,
            callback=self.topics.on_message,
            on_partitions_revoked=self._on_partitions_revoked,
            on_partitions_assigned=self._on_partitions_assigned,
            loop=self.loop,
            beacon=self.beacon,
        )

    def _create_directories(self) -> None:
        """The worker keeps no state, and must run where it cannot write."""


class ThreadlessConsumer(driver.Consumer):
    """Faust keeps aiokafka in a thread so that a busy agent cannot delay heartbeats.

    Here the model has the thread. On one event loop, a fetch and a rebalance cannot race.
    """

    def _new_consumer_thread(self) -> driver.AIOKafkaConsumerThread:
        return cast(driver.AIOKafkaConsumerThread, Service(loop=self.loop, beacon=self.beacon))

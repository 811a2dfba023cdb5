"""Reads the committed records of a topic by their offsets, within the worker's bounds on memory."""

import time
from collections.abc import Iterator, Mapping

from aiokafka import TopicPartition, errors
from confluent_kafka import Consumer

from stream.errors import BrokerError
from stream.kafka import offsets
from stream.kafka.client import Client
from stream.kafka.fetching import RESPONSE_BYTES, Fetcher, OutOfRange
from stream.kafka.sender import DELIVERY_SECONDS
from stream.settings import Settings
from stream.worker.records import Fetch, Record, empty_batch
from stream.worker.transport.reading import Batches, PartitionReader

# Longer than a producer's transaction may stay open by default.
OPEN_TRANSACTION_SECONDS = 75.0
POLL_SECONDS = 0.1


class Log:
    """Nothing is done to `group`, and no right on it is needed, unless `consumer` is used to commit."""

    def __init__(self, settings: Settings, topic: str, group: str) -> None:
        self.topic = topic
        self._settings = settings
        self._client = Client(Consumer, settings, {"group.id": group, "enable.auto.commit": False})
        self.consumer = self._client.handle
        self._fetcher = Fetcher(settings, self._client, topic, committed_only=True)

    def close(self) -> None:
        self._fetcher.close()
        self.consumer.close()

    def held(self) -> dict[int, range]:
        """The offsets of each partition, up to its first open transaction."""
        return offsets.offset_ranges(self.consumer, self.topic, self._client.partitions(self.topic))

    def since(self, milliseconds: int) -> dict[int, range]:
        """The same, from the first record that is stamped with that time or a later one."""
        held = self.held()
        firsts = offsets.offsets_at(self.consumer, self.topic, list(held), milliseconds)
        return {
            partition: range(firsts[partition] if firsts[partition] in kept else kept.stop, kept.stop)
            for partition, kept in held.items()
        }

    def record_at(self, partition: int, offset: int) -> Record | None:
        return next(self.records(partition, range(offset, offset + 1)), None)

    def all_records(self, spans: Mapping[int, range]) -> Iterator[tuple[int, Record]]:
        return ((number, record) for number, span in spans.items() for record in self.records(number, span))

    def records(self, partition: int, span: range) -> Iterator[Record]:
        for fetch, _ in self.fetches(partition, span, self._settings.batch_size):
            yield from fetch.records

    def fetches(self, partition: int, span: range, size: int) -> Iterator[tuple[Fetch, int]]:
        """Of up to `size` records, each with the offset after it. What has expired is passed over."""
        offset, blocked_since = span.start, time.monotonic()
        while offset < span.stop:
            reader = self._reader(partition, offset)
            for _ in reader:
                fetch = Fetch()
                try:
                    reader.read_into(fetch, "", empty_batch(size))
                except errors.KafkaError as error:
                    raise BrokerError(f"cannot read the topic {self.topic!r}: {error}") from None
                while fetch.records and fetch.records[-1].offset >= span.stop:
                    fetch.records.pop()
                    fetch.sources.pop()
                    fetch.oversized.discard(len(fetch.records))
                yield fetch, min(reader.next_fetch_offset, span.stop)
                if reader.next_fetch_offset >= span.stop:
                    return
            if reader.next_fetch_offset > offset:
                offset, blocked_since = reader.next_fetch_offset, time.monotonic()
            elif time.monotonic() - blocked_since < OPEN_TRANSACTION_SECONDS:
                time.sleep(POLL_SECONDS)
            else:
                raise BrokerError(
                    f"cannot read partition {partition} of the topic {self.topic!r} past offset {offset}: "
                    "a producer's transaction stays open there"
                )

    def _reader(self, partition: int, offset: int) -> PartitionReader:
        [(_, answer)] = self._fetcher.fetch({partition: offset}, RESPONSE_BYTES, DELIVERY_SECONDS)
        if isinstance(answer, OutOfRange) and offset < (start := self.held()[partition].start):
            return self._reader(partition, start)
        if isinstance(answer, BrokerError):
            raise answer
        place, limit = TopicPartition(self.topic, partition), self._settings.max_record_bytes
        return PartitionReader(limit, place, Batches(answer.data), answer.aborted, offset)

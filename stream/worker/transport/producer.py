"""Writes ready-made record batches with aiokafka's idempotent producer, and says what became of each."""

import asyncio
import logging
from collections import Counter
from itertools import islice
from typing import Any, NamedTuple

from aiokafka import AIOKafkaProducer, TopicPartition, errors
from aiokafka.producer.message_accumulator import BatchBuilder

from stream.kafka.security import aiokafka_options
from stream.settings import Settings
from stream.worker.records import Destination, Outgoing, Refusal
from stream.worker.transport import internals, protocol
from stream.worker.transport.member import METADATA_MILLISECONDS
from stream.worker.transport.protocol import InvalidRecordError as InvalidRecordError

log = logging.getLogger(__name__)

# Under the brokers' default limit of 1 MB. A topic's own limit is learned from its refusals, which needs
# no right to read its configuration.
PARCEL_BYTES = 900_000
# A dead letter that is larger most likely came compressed, and fits a default topic only that way.
LARGEST_PLAIN_LETTER_BYTES = 1024 * 1024
# What a request holds beside its parcels: its header and the topics' names, and a little for each parcel.
REQUEST_OVERHEAD_BYTES = 1024
PARCEL_OVERHEAD_BYTES = 16
CODECS = {"none": 0, "gzip": 1, "snappy": 2, "lz4": 3, "zstd": 4}
# Damage on the way does not happen this often in a row. Older brokers also call an invalid record corrupt.
TRIES_WHEN_CORRUPT = 3
RETRY_SECONDS = 0.1

# aiokafka itself retries what a broker calls retriable. Any error that is not listed here ends the worker.
REFUSALS = {
    errors.MessageSizeTooLargeError: Refusal.TOO_LARGE,
    errors.RecordListTooLargeError: Refusal.TOO_LARGE,
    errors.InvalidTimestampError: Refusal.TIMESTAMP,
    errors.CorruptRecordException: Refusal.INVALID,
    InvalidRecordError: Refusal.INVALID,
}
# The broker has lost track of this producer, as when its topic was made again. Nothing was written.
FORGOTTEN = (errors.OutOfOrderSequenceNumber, errors.UnknownProducerId)


class Parcel(NamedTuple):
    """One Kafka record batch. A broker takes or refuses it as a whole."""

    destination: Destination
    records: list[Outgoing]
    builder: Any
    size: int


class Failure(NamedTuple):
    parcel: Parcel
    error: BaseException
    attempts: int


class Producer:
    def __init__(self, settings: Settings) -> None:
        protocol.register_errors()
        internals.forbid_topic_creation()
        self._settings = settings
        # Brokers hang up on a larger request, which aiokafka would take for a reason to send it again.
        self._request_bytes = settings.max_request_bytes - REQUEST_OVERHEAD_BYTES
        topics = (settings.output_topic, settings.dead_letter_topic)
        self._parcel_bytes = dict.fromkeys(topics, min(PARCEL_BYTES, self._request_bytes))
        self._partition_counts: dict[str, int] = {}
        self._make_client()

    async def start(self) -> None:
        for topic in self._parcel_bytes:
            self._producer.client.add_topic(topic)
        await self._producer.start()
        for topic in self._parcel_bytes:
            self._partition_counts[topic] = len(await self._producer.partitions_for(topic))

    async def stop(self) -> None:
        await self._internals.abandon()

    def partition_counts(self) -> dict[str, int]:
        for topic in self._partition_counts:
            # A broker that has just started may not know the topic yet.
            if partitions := self._producer.client.cluster.partitions_for_topic(topic):
                self._partition_counts[topic] = len(partitions)
        return self._partition_counts.copy()

    def pack(self, destination: Destination, records: list[Outgoing]) -> list[Parcel]:
        """As few parcels as hold the records, in order. It may be called from any thread."""
        parcels = []
        start = 0
        while start < len(records):
            parcels.append(self._parcel(destination, records, start, self._parcel_bytes[destination.topic]))
            start += len(parcels[-1].records)
        return parcels

    async def send(self, parcels: list[Parcel]) -> list[tuple[Parcel, Refusal]]:
        """Wait until each parcel is confirmed or refused, and return the refused. One parcel a partition."""
        refused = [(parcel, Refusal.TOO_LARGE) for parcel in parcels if parcel.size > self._request_bytes]
        unsent = [parcel for parcel in parcels if parcel.size <= self._request_bytes]
        corruptions: Counter[Destination] = Counter()
        while unsent:
            count = self._fitting_one_request(unsent)
            failures, unsent = await self._attempt(unsent[:count]), unsent[count:]
            for parcel, error, _ in failures:
                is_corrupt = isinstance(error, errors.CorruptRecordException)
                corruptions[parcel.destination] += is_corrupt
                if isinstance(error, FORGOTTEN) or (
                    is_corrupt and corruptions[parcel.destination] < TRIES_WHEN_CORRUPT
                ):
                    # A builder serves once.
                    unsent.append(self._parcel(parcel.destination, parcel.records, 0, 2 * parcel.size))
                    await asyncio.sleep(RETRY_SECONDS / len(failures))
                else:
                    refused.append((parcel, self._refusal(parcel, error)))
            # If an earlier attempt may have been written, the next sequence number is unknown.
            if causes := [
                error for _, error, attempts in failures if isinstance(error, FORGOTTEN) or attempts > 1
            ]:
                await self._start_afresh(causes[0])
        return refused

    def _make_client(self) -> None:
        self._producer = AIOKafkaProducer(
            **aiokafka_options(self._settings),
            client_id="atn-worker",
            # Every replica in sync confirms, and a retry makes no duplicate.
            enable_idempotence=True,
            metadata_max_age_ms=METADATA_MILLISECONDS,
            # A request to a broker that has gone silent is then sent again, to the partition's new leader.
            request_timeout_ms=int(self._settings.request_timeout * 1000),
        )
        self._internals = internals.ProducerInternals(self._producer)

    async def _start_afresh(self, cause: BaseException) -> None:
        """A new producer id, whose sequences begin at zero. Nothing is in flight."""
        log.warning("Writing under a new producer id after %s; a batch may be repeated", type(cause).__name__)
        await self._producer.stop()
        self._make_client()
        await self.start()

    def _parcel(self, destination: Destination, records: list[Outgoing], start: int, size: int) -> Parcel:
        codec = "zstd" if self._is_large_letter(destination, records[start]) else self._settings.compression
        builder = BatchBuilder(size, CODECS[codec])
        count = internals.fill(builder, islice(records, start, None))
        return Parcel(destination, records[start : start + count], builder, builder.size())

    def _is_large_letter(self, destination: Destination, record: Outgoing) -> bool:
        if destination.topic != self._settings.dead_letter_topic:
            return False
        *_, key, value, headers = record
        parts = (key, value, *(content for _, content in headers))
        return sum(map(len, filter(None, parts))) > LARGEST_PLAIN_LETTER_BYTES

    def _fitting_one_request(self, parcels: list[Parcel]) -> int:
        total = 0
        for count, parcel in enumerate(parcels):
            total += parcel.size + PARCEL_OVERHEAD_BYTES
            if count and total > self._request_bytes:
                return count
        return len(parcels)

    async def _attempt(self, parcels: list[Parcel]) -> list[Failure]:
        batches = [
            self._internals.enqueue(each.builder, TopicPartition(*each.destination)) for each in parcels
        ]
        answers = await asyncio.gather(*(batch.future for batch in batches), return_exceptions=True)
        failures = []
        for parcel, batch, answer in zip(parcels, batches, answers, strict=True):
            if has_failed := isinstance(answer, BaseException):
                failures.append(Failure(parcel, answer, batch.retry_count))
            self._internals.settle_sequence(batch.tp, len(parcel.records) if has_failed else 0)
        return failures

    def _refusal(self, parcel: Parcel, error: BaseException) -> Refusal:
        topic = parcel.destination.topic
        refusal = REFUSALS.get(type(error))
        if isinstance(error, protocol.UnsupportedCompressionError) and self._is_large_letter(
            parcel.destination, parcel.records[0]
        ):
            refusal = Refusal.TOO_LARGE
        if refusal is None:
            raise error
        if refusal is Refusal.TOO_LARGE:
            self._parcel_bytes[topic] = min(self._parcel_bytes[topic], parcel.size // 2)
        return refusal

"""Writes ready-made record batches with aiokafka's idempotent producer, and says what became of each."""

import asyncio
from itertools import islice
from typing import Any, NamedTuple

from aiokafka import AIOKafkaProducer, TopicPartition, errors
from aiokafka.producer.message_accumulator import BatchBuilder

from stream.errors import WorkerError
from stream.kafka.security import aiokafka_options
from stream.settings import Settings
from stream.worker.records import Destination, Outgoing, Refusal
from stream.worker.transport.member import METADATA_MILLISECONDS

# Under the brokers' default limit of 1 MB. A topic's own limit is learned from its refusals, which needs
# no right to read its configuration.
PARCEL_BYTES = 900_000
# Brokers hang up on a request of over 100 MB, which aiokafka would take for a reason to send it again.
LARGEST_PARCEL_BYTES = 64 * 1024 * 1024
# A request to a broker that has gone silent is sent again after this, to the partition's new leader.
REQUEST_MILLISECONDS = 15_000
# Kafka's sequence numbers wrap to zero here. aiokafka's would turn negative.
SEQUENCE_NUMBERS = 2**31


class InvalidRecordError(errors.BrokerResponseError):  # type: ignore[misc]
    """An answer that aiokafka does not know, and would report as an unknown error."""

    errno = 87
    message = "INVALID_RECORD"


REFUSALS = {
    errors.MessageSizeTooLargeError: Refusal.TOO_LARGE,
    errors.RecordListTooLargeError: Refusal.TOO_LARGE,
    errors.InvalidTimestampError: Refusal.TIMESTAMP,
    InvalidRecordError: Refusal.INVALID,
}


class Parcel(NamedTuple):
    """One Kafka record batch. A broker takes or refuses it as a whole."""

    destination: Destination
    records: list[Outgoing]
    builder: Any
    size: int


class Producer:
    def __init__(self, settings: Settings) -> None:
        errors.kafka_errors[InvalidRecordError.errno] = InvalidRecordError
        self._parcel_bytes = dict.fromkeys((settings.output_topic, settings.dead_letter_topic), PARCEL_BYTES)
        self._partition_counts: dict[str, int] = {}
        self._producer = AIOKafkaProducer(
            **aiokafka_options(settings),
            client_id="atn-worker",
            # Every replica in sync confirms, and a retry makes no duplicate.
            enable_idempotence=True,
            compression_type=None if settings.compression == "none" else settings.compression,
            metadata_max_age_ms=METADATA_MILLISECONDS,
            request_timeout_ms=REQUEST_MILLISECONDS,
        )
        self._accumulator = self._producer._message_accumulator
        # A partition without a leader is waited for, until the stall timeout ends the worker.
        self._accumulator._batch_ttl = float("inf")

    async def start(self) -> None:
        for topic in self._parcel_bytes:
            self._producer.client.add_topic(topic)
        await self._producer.start()
        for topic in self._parcel_bytes:
            self._partition_counts[topic] = len(await self._producer.partitions_for(topic))

    async def stop(self) -> None:
        """Unlike aiokafka's own `stop`, it does not wait for what a failure has left unsent."""
        self._producer._closed = True
        await self._producer.client.close()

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
            builder = BatchBuilder(self._parcel_bytes[destination.topic], self._accumulator._compression_type)
            # The compiled builder within: its wrapper doubles the cost of a record.
            append = builder._builder.append
            count = 0
            for _, timestamp, key, value, headers in islice(records, start, None):
                # A first record is always taken, however large.
                if append(count, timestamp, key, value, headers) is None:
                    break
                count += 1
            builder._relative_offset = count
            parcels.append(Parcel(destination, records[start : start + count], builder, builder.size()))
            start += count
        return parcels

    async def send(self, parcels: list[Parcel]) -> list[tuple[Parcel, Refusal]]:
        """Wait until each parcel is confirmed or refused, and return the refused. One parcel a partition."""
        if self._accumulator._exception is not None:
            raise self._accumulator._exception
        refused = [(parcel, Refusal.TOO_LARGE) for parcel in parcels if parcel.size > LARGEST_PARCEL_BYTES]
        sent = [
            (parcel, self._accumulator._append_batch(parcel.builder, TopicPartition(*parcel.destination)))
            for parcel in parcels
            if parcel.size <= LARGEST_PARCEL_BYTES
        ]
        answers = await asyncio.gather(*(batch.future for _, batch in sent), return_exceptions=True)
        sequences = self._producer._txn_manager._sequence_numbers
        for (parcel, batch), answer in zip(sent, answers, strict=True):
            if isinstance(answer, BaseException):
                refused.append((parcel, self._refusal(parcel, answer, batch.retry_count)))
                # The broker still expects this batch's sequence number, but aiokafka has moved on.
                sequences[batch.tp] -= len(parcel.records)
            sequences[batch.tp] %= SEQUENCE_NUMBERS
        return refused

    def _refusal(self, parcel: Parcel, error: BaseException, attempts: int) -> Refusal:
        refusal = REFUSALS.get(type(error))
        topic = parcel.destination.topic
        if refusal is None:
            raise error
        if attempts > 1:
            # An earlier attempt may have been written, so the next sequence number is unknown.
            raise WorkerError(f"the topic {topic!r} refused a batch that was sent twice: {refusal.value}")
        if refusal is Refusal.TOO_LARGE:
            self._parcel_bytes[topic] = min(self._parcel_bytes[topic], parcel.size // 2)
        return refusal

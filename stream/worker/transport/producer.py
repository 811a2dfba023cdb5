"""Writes record batches as an idempotent producer, and says what became of each.

It speaks through aiokafka's client. aiokafka's own producer takes one batch at a time, and after a refused
batch it loses count of its sequence numbers.
"""

import asyncio
import logging
from collections import Counter, defaultdict
from typing import NamedTuple

from aiokafka import AIOKafkaClient, errors
from aiokafka.protocol.produce import ProduceRequest
from aiokafka.protocol.transaction import InitProducerIdRequest

from stream.kafka.security import aiokafka_options
from stream.settings import Settings
from stream.worker.records import Destination, Outgoing, Outputs, Refusal
from stream.worker.transport import internals, packing, protocol
from stream.worker.transport.packing import Parcel, ProducerId
from stream.worker.transport.retention import Retention

log = logging.getLogger(__name__)

# Under the brokers' default limit of 1 MB. A topic's own limit is learned from its refusals, which needs
# no right to read its configuration.
PARCEL_BYTES = 900_000
# What a request holds beside its parcels: its header and the topics' names, and a little for each parcel.
REQUEST_OVERHEAD_BYTES = 1024
PARCEL_OVERHEAD_BYTES = 16
# Damage on the way does not happen this often in a row. Older brokers also call an invalid record corrupt.
TRIES_WHEN_CORRUPT = 3
RETRY_SECONDS = 0.1
ALL_REPLICAS_IN_SYNC = -1
# Kafka's sequence numbers wrap to zero here.
SEQUENCE_NUMBERS = 2**31

# Any error that is neither retriable nor listed here ends the worker.
REFUSALS = {
    errors.MessageSizeTooLargeError: Refusal.TOO_LARGE,
    errors.RecordListTooLargeError: Refusal.TOO_LARGE,
    errors.InvalidTimestampError: Refusal.TIMESTAMP,
    errors.CorruptRecordException: Refusal.INVALID,
    protocol.InvalidRecordError: Refusal.INVALID,
}
# The broker has lost track of this producer, as when its topic was made again. Nothing was written.
FORGOTTEN = (errors.OutOfOrderSequenceNumber, errors.UnknownProducerId)


class Failure(NamedTuple):
    parcel: Parcel
    error: errors.KafkaError
    was_retried: bool


class Producer:
    transactional_id: str | None = None

    def __init__(self, settings: Settings) -> None:
        protocol.register_errors()
        internals.forbid_topic_creation()
        self._settings = settings
        self._client = AIOKafkaClient(
            **aiokafka_options(settings),
            client_id="atn-worker",
            metadata_max_age_ms=protocol.METADATA_MILLISECONDS,
            # A request to a broker that has gone silent is then sent again, to the partition's new leader.
            request_timeout_ms=int(settings.request_timeout * 1000),
        )
        # Brokers hang up on a larger request, which would look like a reason to send it again.
        self._request_bytes = settings.max_request_bytes - REQUEST_OVERHEAD_BYTES
        topics = (settings.output_topic, settings.dead_letter_topic)
        self._parcel_bytes = dict.fromkeys(topics, min(PARCEL_BYTES, self._request_bytes))
        # Every reader has gzip. Letters are read by `atn replay`, and zstd fits what came in zstd.
        self._tight_codecs = dict(zip(topics, ("gzip", "zstd"), strict=True))
        self._partition_counts = dict.fromkeys(topics, 0)
        self._retention = Retention(settings.output_topic)
        self._watching: asyncio.Task[None] | None = None
        self._id = ProducerId(-1, -1)
        self._sequences: Counter[Destination] = Counter()

    async def start(self) -> None:
        await self._client.bootstrap()
        await self._client.set_topics(list(self._partition_counts))
        while not all(self._count_partitions()):
            if denied := self._client.cluster.unauthorized_topics:
                raise errors.TopicAuthorizationFailedError(denied)
            await self._back_off()
        await self._renew_id()
        await self._retention.read(self._client)
        self._watching = asyncio.create_task(self._retention.keep_reading(self._client))

    async def stop(self) -> None:
        if self._watching:
            self._watching.cancel()
        await self._client.close()

    def outputs(self) -> Outputs:
        partitions, dead_letter_partitions = self._count_partitions()
        return Outputs(partitions, dead_letter_partitions, self._retention.longest_age)

    def pack(self, destination: Destination, records: list[Outgoing]) -> list[Parcel]:
        """It may be called from any thread."""
        size = self._parcel_bytes[destination.topic]
        return packing.pack(destination, records, size, self._settings.compression)

    async def compressed(self, parcel: Parcel) -> Parcel | None:
        """A parcel of one record in the codec of last resort, unless that has been tried."""
        codec = self._tight_codecs[parcel.destination.topic]
        if parcel.codec == codec:
            return None
        return (await asyncio.to_thread(packing.pack, parcel.destination, parcel.records, 0, codec))[0]

    async def send(self, parcels: list[Parcel]) -> dict[Destination, Refusal]:
        """Wait until each parcel is confirmed or refused, and return the refusals. One parcel a partition."""
        refusals = {
            each.destination: Refusal.TOO_LARGE for each in parcels if each.size > self._request_bytes
        }
        unsent = [parcel for parcel in parcels if parcel.destination not in refusals]
        corruptions: Counter[Destination] = Counter()
        while unsent:
            count = self._fitting_one_request(unsent)
            failures, unsent = await self._write(unsent[:count]), unsent[count:]
            for parcel, error, _ in failures:
                is_corrupt = isinstance(error, errors.CorruptRecordException)
                corruptions[parcel.destination] += is_corrupt
                if isinstance(error, FORGOTTEN) or (
                    is_corrupt and corruptions[parcel.destination] < TRIES_WHEN_CORRUPT
                ):
                    unsent.append(parcel)
                    await asyncio.sleep(RETRY_SECONDS / len(failures))
                else:
                    refusals[parcel.destination] = self._refusal(parcel, error)
            # If an earlier attempt may have been written, the next sequence number is unknown.
            if causes := [
                each.error for each in failures if isinstance(each.error, FORGOTTEN) or each.was_retried
            ]:
                await self._start_afresh(causes[0])
        return refusals

    async def _write(self, parcels: list[Parcel]) -> list[Failure]:
        """Retries whatever Kafka calls retriable, until the stall timeout ends the worker."""
        failures = []
        waiting, is_retry = {parcel.destination: parcel for parcel in parcels}, False
        while True:
            by_leader = defaultdict(list)
            for destination, parcel in waiting.items():
                by_leader[self._client.cluster.leader_for_partition(destination)].append(parcel)
            answers = await asyncio.gather(*(self._request(*each) for each in by_leader.items()))
            for destination, error in (item for answer in answers for item in answer.items()):
                if error is None:
                    sequence = self._sequences[destination] + len(waiting.pop(destination).records)
                    self._sequences[destination] = sequence % SEQUENCE_NUMBERS
                elif error.retriable:
                    # aiokafka's logger, whose repeats are held back.
                    logging.getLogger("aiokafka").warning(
                        "Writing to %s/%d again after %r", *destination, error
                    )
                else:
                    failures.append(Failure(waiting.pop(destination), error, is_retry))
            if not waiting:
                return failures
            is_retry = True
            await self._back_off()

    async def _request(
        self, leader: int | None, parcels: list[Parcel]
    ) -> dict[Destination, errors.KafkaError]:
        """Each parcel's error, or None."""
        topics = defaultdict(list)
        for parcel in parcels:
            batch = parcel.sealed(self._id, self._sequences[parcel.destination], bool(self.transactional_id))
            topics[parcel.destination.topic].append((parcel.destination.partition, batch))
        timeout = int(self._settings.request_timeout * 1000)
        request = ProduceRequest(self.transactional_id, ALL_REPLICAS_IN_SYNC, timeout, list(topics.items()))
        try:
            if leader is None or leader < 0:
                raise errors.LeaderNotAvailableError()
            response = await self._client.send(leader, request)
        except errors.KafkaError as error:
            return {parcel.destination: error for parcel in parcels}
        written = (0, errors.DuplicateSequenceNumber.errno)
        return {
            Destination(topic, number): None if code in written else errors.for_code(code)(topic)
            for topic, answers in response.topics
            for number, code, *_ in answers
        }

    async def _start_afresh(self, cause: BaseException) -> None:
        log.warning("Writing under a new producer id after %s; a batch may be repeated", type(cause).__name__)
        await self._renew_id()

    async def _renew_id(self) -> None:
        """Its sequences begin at zero. Nothing may be in flight."""
        self._id = await self._new_id()
        self._sequences.clear()

    async def _new_id(self) -> ProducerId:
        while True:
            try:
                response = await self._client.send(
                    self._client.get_random_node(), InitProducerIdRequest(None, 1)
                )
                protocol.raise_first([response.error_code])
                return ProducerId(response.producer_id, response.producer_epoch)
            except errors.KafkaError as error:
                if not error.retriable:
                    raise
            await self._back_off()

    async def _back_off(self) -> None:
        await asyncio.sleep(RETRY_SECONDS)
        await self._client.force_metadata_update()

    def _count_partitions(self) -> list[int]:
        for topic in self._partition_counts:
            # A broker that has just started may not know the topic yet.
            if partitions := self._client.cluster.partitions_for_topic(topic):
                self._partition_counts[topic] = len(partitions)
        return list(self._partition_counts.values())

    def _fitting_one_request(self, parcels: list[Parcel]) -> int:
        total = 0
        for count, parcel in enumerate(parcels):
            total += parcel.size + PARCEL_OVERHEAD_BYTES
            if count and total > self._request_bytes:
                return count
        return len(parcels)

    def _refusal(self, parcel: Parcel, error: BaseException) -> Refusal:
        is_last_resort = parcel.codec != self._settings.compression
        if is_last_resort and isinstance(error, protocol.CODEC_REFUSALS):
            return Refusal.TOO_LARGE
        refusal = REFUSALS.get(type(error))
        if refusal is None:
            raise error
        if refusal is Refusal.TOO_LARGE and not is_last_resort:
            topic = parcel.destination.topic
            self._parcel_bytes[topic] = min(self._parcel_bytes[topic], parcel.size // 2)
        return refusal

"""Reads the newest records of a topic, joining no group and committing nothing."""

from collections.abc import Iterator
from contextlib import closing
from typing import cast

from confluent_kafka import Consumer, KafkaError, TopicPartition

from stream.errors import BrokerError
from stream.kafka.client import REQUEST_SECONDS, Client
from stream.kafka.connection import ConnectionSettings
from stream.kafka.offsets import READING_OPTIONS, offset_ranges

# A response is unpacked at once, so it is kept small.
SAMPLING_OPTIONS = {
    **READING_OPTIONS,
    "max.partition.fetch.bytes": 256 * 1024,
    "fetch.max.bytes": 1024 * 1024,
    "queued.max.messages.kbytes": 8 * 1024,
}

Headers = list[tuple[str, bytes | None]]


def newest_records(
    settings: ConnectionSettings, topic: str, group: str, count: int
) -> Iterator[tuple[bytes | None, Headers]]:
    """The value and headers of up to `count` records, shared as evenly among the partitions as they allow.

    librdkafka needs the name of a `group`. Nothing is done to it, and no right on it is needed.
    """
    client = Client(Consumer, settings, {"group.id": group, **SAMPLING_OPTIONS})
    with closing(client.handle) as consumer:
        wanted = _newest(offset_ranges(consumer, topic, client.partitions(topic)), count)
        consumer.assign([TopicPartition(topic, number, offsets.start) for number, offsets in wanted.items()])
        while wanted:
            if (record := consumer.poll(REQUEST_SECONDS)) is None:
                raise BrokerError(
                    f"cannot read the topic {topic!r}: no answer for its partition {min(wanted)}"
                )
            error, number = record.error(), record.partition()
            if error is not None and error.code() == KafkaError.GROUP_AUTHORIZATION_FAILED:
                continue
            if error is not None and error.code() != KafkaError._PARTITION_EOF:
                raise BrokerError(f"cannot read the topic {topic!r}: {error.str()}")
            if number not in wanted:
                continue
            offset = record.offset() or 0
            if error is None and offset < wanted[number].stop:
                pairs = record.headers() or []
                yield record.value(), cast(Headers, pairs)
            if error is not None or offset + 1 >= wanted[number].stop:
                consumer.pause([TopicPartition(topic, number)])
                del wanted[number]


def _newest(held: dict[int, range], count: int) -> dict[int, range]:
    """What a short partition cannot give goes to the longer ones."""
    wanted = {}
    for place, (partition, offsets) in enumerate(sorted(held.items(), key=lambda each: len(each[1]))):
        if share := min(len(offsets), count // (len(held) - place)):
            wanted[partition] = offsets[-share:]
            count -= share
    return wanted

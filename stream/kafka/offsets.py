"""Questions about a topic's offsets, each asked for all of its partitions at once."""

import time
from collections.abc import Iterator

from confluent_kafka import (
    OFFSET_BEGINNING,
    OFFSET_END,
    Consumer,
    KafkaError,
    KafkaException,
    Message,
    TopicPartition,
)

from stream.errors import BrokerError
from stream.kafka.client import REQUEST_SECONDS, attempts

# For a consumer that is assigned its partitions by hand and reads to their end.
READING_OPTIONS = {
    "enable.auto.commit": False,
    "enable.partition.eof": True,
    "auto.offset.reset": "earliest",
    # It never waits for new records, and librdkafka's pauses would each cost up to a second.
    "fetch.wait.max.ms": 10,
    "fetch.queue.backoff.ms": 10,
}
# For a consumer that wants one record of each partition.
PEEKING_OPTIONS = {
    **READING_OPTIONS,
    # The end is then the high watermark, as it is for Kafka's own consumer-groups tool.
    "isolation.level": "read_uncommitted",
    # A broker sends one batch whatever the limit. More could unpack to gigabytes, which is done at once.
    "max.partition.fetch.bytes": 1,
    "fetch.max.bytes": 1024 * 1024,
    "queued.max.messages.kbytes": 1024,
}


def offset_ranges(consumer: Consumer, topic: str, partitions: list[int]) -> dict[int, range]:
    """The offsets that each partition holds."""

    def offsets_at(moment: int) -> dict[int, int]:
        asked = [TopicPartition(topic, partition, moment) for partition in partitions]
        answers = without_errors(consumer.offsets_for_times(asked, timeout=REQUEST_SECONDS))
        return {answer.partition: answer.offset for answer in answers}

    try:
        starts, ends = offsets_at(OFFSET_BEGINNING), offsets_at(OFFSET_END)
    except KafkaException as error:
        raise BrokerError(
            f"cannot read the offsets of the topic {topic!r} ({error.args[0].str()}): each partition "
            "needs a leader that can be reached at its address in advertised.listeners"
        ) from None
    return {partition: range(starts[partition], ends[partition]) for partition in partitions}


def commits(consumer: Consumer, group: str, topic: str, partitions: list[int]) -> list[TopicPartition]:
    """The group's commits, for the partitions where it has one."""
    asked = [TopicPartition(topic, partition) for partition in partitions]
    for seconds in attempts():
        try:
            answers = without_errors(consumer.committed(asked, timeout=seconds))
            return [answer for answer in answers if answer.offset >= 0]
        except KafkaException as exception:
            # A refusal to name the group's coordinator fails no request. It comes as an event.
            event = consumer.poll(0)
            error: KafkaError = (None if event is None else event.error()) or exception.args[0]
            if error.code() != KafkaError._TIMED_OUT and not _is_coordinator_moving(error):
                break
    raise group_failure(group, error)


def committed_offsets(consumer: Consumer, group: str, topic: str, partitions: list[int]) -> dict[int, int]:
    return {commit.partition: commit.offset for commit in commits(consumer, group, topic, partitions)}


def group_failure(group: str, error: KafkaError) -> BrokerError:
    if error.code() == KafkaError.GROUP_AUTHORIZATION_FAILED:
        return BrokerError(f"not authorized to use the group {group!r}: grant this user Read on it")
    return BrokerError(
        f"no answer for the group {group!r} ({error.str()}): its coordinator must be up, and "
        "reachable at its address in advertised.listeners"
    )


def first_records(
    consumer: Consumer, topic: str, positions: dict[int, int], seconds: float
) -> Iterator[tuple[int, Message | None]]:
    """Each partition with its first record at or after the position, or None if there is none.

    A partition that cannot be read in time is left out. A record pins its whole fetch in memory,
    so they come one at a time.
    """
    unread = {number: TopicPartition(topic, number, offset) for number, offset in positions.items()}
    assigned = list(unread.values())
    consumer.incremental_assign(assigned)
    try:
        consumer.resume(assigned)
        deadline = time.monotonic() + seconds
        while unread and (remaining := deadline - time.monotonic()) > 0:
            record = consumer.poll(remaining)
            if record is None or (partition := record.partition()) is None or partition not in unread:
                continue
            # Unassigned now, a partition would keep the rest of its fetch in memory; paused, it is emptied.
            consumer.pause([unread.pop(partition)])
            if (error := record.error()) is None:
                yield partition, record
            elif error.code() == KafkaError._PARTITION_EOF:
                yield partition, None
    finally:
        consumer.incremental_unassign(assigned)


def _is_coordinator_moving(error: KafkaError) -> bool:
    return error.code() in (
        KafkaError.NOT_COORDINATOR,
        KafkaError.COORDINATOR_NOT_AVAILABLE,
        KafkaError.COORDINATOR_LOAD_IN_PROGRESS,
    )


def without_errors(answers: list[TopicPartition]) -> list[TopicPartition]:
    for answer in answers:
        if answer.error is not None:
            raise KafkaException(answer.error)
    return answers

"""Questions about a topic's offsets, each asked for all of its partitions at once."""

from confluent_kafka import (
    OFFSET_BEGINNING,
    OFFSET_END,
    Consumer,
    KafkaError,
    KafkaException,
    TopicPartition,
)

from stream.errors import BrokerError
from stream.kafka.client import REQUEST_SECONDS, attempts


def offset_ranges(consumer: Consumer, topic: str, partitions: list[int]) -> dict[int, range]:
    """The offsets that each partition holds."""
    starts = offsets_at(consumer, topic, partitions, OFFSET_BEGINNING)
    ends = offsets_at(consumer, topic, partitions, OFFSET_END)
    return {partition: range(starts[partition], ends[partition]) for partition in partitions}


def offsets_at(consumer: Consumer, topic: str, partitions: list[int], moment: int) -> dict[int, int]:
    """Of each partition's first record from that millisecond on, and negative where there is none."""
    asked = [TopicPartition(topic, partition, moment) for partition in partitions]
    try:
        answers = without_errors(consumer.offsets_for_times(asked, timeout=REQUEST_SECONDS))
    except KafkaException as error:
        raise BrokerError(
            f"cannot read the offsets of the topic {topic!r} ({error.args[0].str()}): each partition "
            "needs a leader that can be reached at its address in advertised.listeners"
        ) from None
    return {answer.partition: answer.offset for answer in answers}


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


def commit(consumer: Consumer, group: str, progress: list[TopicPartition]) -> None:
    """For a group with no members, and partitions of one topic."""
    try:
        without_errors(consumer.commit(offsets=progress, asynchronous=False))
    except KafkaException as error:
        if error.args[0].code() == KafkaError.TOPIC_AUTHORIZATION_FAILED:
            raise BrokerError(f"not authorized to read {progress[0].topic!r}: grant this user Read") from None
        raise group_failure(group, error.args[0]) from None


def group_failure(group: str, error: KafkaError) -> BrokerError:
    if error.code() == KafkaError.GROUP_AUTHORIZATION_FAILED:
        return BrokerError(f"not authorized to use the group {group!r}: grant this user Read on it")
    return BrokerError(
        f"no answer for the group {group!r} ({error.str()}): its coordinator must be up, and "
        "reachable at its address in advertised.listeners"
    )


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

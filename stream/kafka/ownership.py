"""A group belongs to one output topic. A worker that wrote to another would take its posts for good."""

import logging
from collections.abc import Iterator
from contextlib import closing

from confluent_kafka import Consumer, KafkaError, KafkaException, TopicPartition

from stream.errors import SettingsError
from stream.kafka.client import Client
from stream.kafka.marks import Mark, output_of
from stream.kafka.offsets import commits, offset_ranges
from stream.kafka.topics import TopicSettings

log = logging.getLogger(__name__)

# It never joins the group, and does not wait for the transaction of a worker that has crashed.
OPTIONS = {"enable.auto.commit": False, "isolation.level": "read_uncommitted"}
# How a group that has members answers anybody else's commit.
HAS_MEMBERS = (KafkaError.UNKNOWN_MEMBER_ID, KafkaError.ILLEGAL_GENERATION, KafkaError.REBALANCE_IN_PROGRESS)


def require_own_offset(settings: TopicSettings, metadata: str | None) -> None:
    other = output_of(metadata)
    if other not in (None, settings.output_topic, settings.previous_output_topic):
        raise SettingsError(
            f"the group {settings.group_id!r} writes to {other!r}, which would lose the posts that this "
            f"worker took for {settings.output_topic!r}. Give it a group of its own with ATN_GROUP_ID, or "
            f"move the group on purpose with ATN_PREVIOUS_OUTPUT_TOPIC={other}"
        )


def require_own_group(settings: TopicSettings) -> None:
    """It writes nothing."""
    client = Client(Consumer, settings, {"group.id": settings.group_id, **OPTIONS})
    with closing(client.handle):
        list(_unclaimed(client, settings))


def claim_group(settings: TopicSettings, skips_backlog: bool) -> None:
    """Refuse another output's group, and commit a first offset for each partition that has none.

    So of two workers that start together with different outputs, only one finds the offsets its own.

    The consumer's own `latest` would also skip the first posts of a partition that is added later, and
    all that waits behind an offset that has gone out of range.
    """
    client = Client(Consumer, settings, {"group.id": settings.group_id, **OPTIONS})
    with closing(client.handle) as consumer:
        first = []
        for topic, partitions, is_new_topic in list(_unclaimed(client, settings)):
            for partition, held in offset_ranges(consumer, topic, partitions).items():
                offset = held.stop if skips_backlog and is_new_topic else held.start
                first.append(
                    TopicPartition(topic, partition, offset, Mark().metadata(offset, settings.output_topic))
                )
        try:
            if first:
                consumer.commit(offsets=first, asynchronous=False)
        except KafkaException as error:
            # Most likely another worker has just done the same, and joined. At worst the backlog is read.
            if skips_backlog or error.args[0].code() not in HAS_MEMBERS:
                log.warning("Could not commit the group's first offsets: %s", error.args[0].str())


def _unclaimed(client: Client[Consumer], settings: TopicSettings) -> Iterator[tuple[str, list[int], bool]]:
    """Each topic that has partitions with no commit, those partitions, and whether that is all of them."""
    for topic in settings.input_topics:
        partitions = client.partitions(topic)
        found = commits(client.handle, settings.group_id, topic, partitions)
        for commit in found:
            require_own_offset(settings, commit.metadata)
        if missing := sorted(set(partitions) - {commit.partition for commit in found}):
            yield topic, missing, not found

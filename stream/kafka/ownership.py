"""A group belongs to one output topic. A worker that wrote to another would take its posts for good."""

import asyncio
import logging
import time
from collections.abc import Iterator
from contextlib import closing

from aiokafka import AIOKafkaClient, errors
from aiokafka.client import CoordinationType
from aiokafka.protocol.commit import OffsetFetchRequest
from confluent_kafka import Consumer, KafkaError, KafkaException, TopicPartition

from stream.errors import BrokerError, SettingsError
from stream.kafka.client import REQUEST_SECONDS, Client, attempts
from stream.kafka.marks import Mark, output_of
from stream.kafka.offsets import commits, offset_ranges
from stream.kafka.security import aiokafka_options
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


def commit_metadata(settings: TopicSettings, topic: str, partitions: list[int]) -> dict[int, str | None]:
    """Through aiokafka, since confluent-kafka reads past the end of metadata that another client wrote."""

    async def ask(client: AIOKafkaClient) -> dict[int, str | None]:
        await client.bootstrap()
        coordinator = await client.coordinator_lookup(CoordinationType.GROUP, settings.group_id)
        response = await client.send(
            coordinator, OffsetFetchRequest(settings.group_id, [(topic, partitions)])
        )
        answers = [answer for _, each in response.topics for answer in each]
        for code in filter(None, [getattr(response, "error_code", 0), *(code for *_, code in answers)]):
            raise errors.for_code(code)()
        return {partition: metadata for partition, _, metadata, _ in answers}

    async def ask_once() -> dict[int, str | None]:
        client = AIOKafkaClient(**aiokafka_options(settings), request_timeout_ms=int(1000 * REQUEST_SECONDS))
        try:
            return await ask(client)
        finally:
            await client.close()

    for seconds in attempts():
        try:
            return asyncio.run(ask_once())
        except errors.KafkaError as error:
            cause = error
            time.sleep(seconds)
    raise BrokerError(f"cannot read the offsets of the group {settings.group_id!r}: {cause}")


def _unclaimed(client: Client[Consumer], settings: TopicSettings) -> Iterator[tuple[str, list[int], bool]]:
    """Each topic that has partitions with no commit, those partitions, and whether that is all of them."""
    for topic in settings.input_topics:
        partitions = client.partitions(topic)
        found = commits(client.handle, settings.group_id, topic, partitions)
        for metadata in commit_metadata(settings, topic, partitions).values() if found else ():
            require_own_offset(settings, metadata)
        if missing := sorted(set(partitions) - {commit.partition for commit in found}):
            yield topic, missing, not found

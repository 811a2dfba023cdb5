"""Topics and a group that belong to one run of the demo, so that it never touches real posts."""

import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from confluent_kafka import KafkaException, Producer
from confluent_kafka.admin import AdminClient, NewTopic  # type: ignore[attr-defined]

from stream.errors import BrokerError
from stream.kafka.client import REQUEST_SECONDS, Client
from stream.kafka.connection import ConnectionSettings
from stream.kafka.embedded import EmbeddedBroker
from stream.terminal import complain

PREFIX = "atn-demo-"
PARTITIONS = 3
POLL_SECONDS = 0.1


class Stage(NamedTuple):
    """Where one run takes place."""

    connection: ConnectionSettings
    group: str

    @property
    def input_topic(self) -> str:
        return f"{self.group}-posts"

    @property
    def output_topic(self) -> str:
        return f"{self.group}-normalized"

    @property
    def dead_letter_topic(self) -> str:
        return f"{self.group}-dead-letter"

    @property
    def topics(self) -> list[str]:
        return [self.input_topic, self.output_topic, self.dead_letter_topic]


@contextmanager
def on_embedded_broker() -> Iterator[Stage]:
    with EmbeddedBroker() as broker:
        # Defaults only: the environment's security settings are meant for another cluster.
        stage = _new_stage(ConnectionSettings.model_construct(brokers=broker.address))
        for topic in stage.topics:
            broker.create_topic(topic)
        yield stage


@contextmanager
def on_cluster(connection: ConnectionSettings) -> Iterator[Stage]:
    stage = _new_stage(connection)
    admin = Client(AdminClient, connection)
    cluster = admin.metadata(stage.input_topic)
    if cluster.controller_id not in cluster.brokers:
        # Such as librdkafka's mock cluster, where a topic comes from asking for it and cannot be deleted.
        producer = Client(Producer, connection, {"allow.auto.create.topics": True})
        for topic in stage.topics:
            producer.partitions(topic)
        yield stage
        return

    wanted = [NewTopic(topic, PARTITIONS) for topic in stage.topics]
    answers = admin.handle.create_topics(wanted, request_timeout=REQUEST_SECONDS)
    errors = {topic: answer.exception() for topic, answer in answers.items()}
    try:
        for topic, error in errors.items():
            if isinstance(error, KafkaException):
                raise BrokerError(
                    f"cannot create the topic {topic!r}: {error.args[0].str().rstrip('.')}; "
                    f"the demo needs the right to create topics that start with {PREFIX}"
                )
        _await_leaders(admin, stage.topics)
        yield stage
    finally:
        if created := [topic for topic, error in errors.items() if error is None]:
            _remove(admin.handle, created, stage.group)


def _new_stage(connection: ConnectionSettings) -> Stage:
    return Stage(connection, PREFIX + secrets.token_hex(4))


def _await_leaders(admin: Client[AdminClient], topics: list[str]) -> None:
    """A new topic takes a moment to reach every broker. If it never does, its first use says so."""
    deadline = time.monotonic() + REQUEST_SECONDS
    for topic in topics:
        while time.monotonic() < deadline:
            partitions = admin.metadata(topic).topics[topic].partitions.values()
            if partitions and all(partition.leader >= 0 for partition in partitions):
                break
            time.sleep(POLL_SECONDS)


def _remove(admin: AdminClient, topics: list[str], group: str) -> None:
    # The group may never have formed, and one that is left expires by itself.
    admin.delete_consumer_groups([group], request_timeout=REQUEST_SECONDS)[group].exception()
    answers = admin.delete_topics(topics, request_timeout=REQUEST_SECONDS)
    if left := [topic for topic, answer in answers.items() if answer.exception()]:
        complain(f"could not delete the demo's topics; remove {', '.join(left)} by hand")

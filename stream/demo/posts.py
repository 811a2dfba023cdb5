"""Sends posts to the input topic and reads them back from the output topic."""

import time
from collections.abc import Callable, Sequence

import orjson
from confluent_kafka import OFFSET_BEGINNING, Consumer, TopicPartition

from stream.demo.topics import POLL_SECONDS, Stage
from stream.errors import BrokerError, WorkerError
from stream.kafka.client import Client
from stream.kafka.sender import Sender

# Covers a worker's first start on a slow machine, where importing torch alone can take a minute.
ANSWER_SECONDS = 180


def send(stage: Stage, texts: Sequence[str]) -> None:
    def give_up(label: str, reason: str) -> None:
        raise BrokerError(f"{stage.input_topic} refused {label}: {reason}")

    sender = Sender(stage.connection, stage.input_topic, give_up)
    for number, text in enumerate(texts):
        sender.send(f"sample post {number}", orjson.dumps({"id": number, "text": text}), b"%d" % number)
    sender.flush()


def receive(stage: Stage, count: int, check_worker: Callable[[], None]) -> list[bytes]:
    """The output events, once each and in the order of sending."""
    # Partitions are assigned by hand and nothing is committed, so this reader leaves no group behind.
    consumer = Client(Consumer, stage.connection, {"group.id": stage.group, "enable.auto.commit": False})
    outputs: dict[int, bytes] = {}
    try:
        partitions = consumer.partitions(stage.output_topic)
        consumer.handle.assign(
            [TopicPartition(stage.output_topic, each, OFFSET_BEGINNING) for each in partitions]
        )
        deadline = time.monotonic() + ANSWER_SECONDS
        while len(outputs) < count:
            check_worker()
            if time.monotonic() > deadline:
                raise WorkerError(
                    f"only {len(outputs)} of {count} posts came back in {ANSWER_SECONDS} seconds"
                )
            message = consumer.handle.poll(POLL_SECONDS)
            if message is None:
                continue
            if error := message.error():
                raise BrokerError(f"cannot read {stage.output_topic}: {error.str()}")
            if value := message.value():
                outputs[orjson.loads(value)["id"]] = value
    finally:
        consumer.handle.close()
    return [outputs[number] for number in sorted(outputs)]

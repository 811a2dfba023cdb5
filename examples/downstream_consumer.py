"""Reads the output topic, drops duplicates, and classifies each post as written and as normalized.

    python examples/downstream_consumer.py --model NAME

NAME is what `atn evaluate --model` takes. The brokers, their security and the topic come from the
worker's own ATN_* variables. One line of JSON is printed for each post:

    {"source": "user-posts/2/41", "original": "nothate", "normalized": "hate"}
"""

import argparse
import json
import signal
import sys
import threading
from collections import OrderedDict
from collections.abc import Sequence

from confluent_kafka import Consumer, KafkaError, KafkaException, Message

from normalizer import NormalizerError
from normalizer.evaluation.classifiers import Classifier, load_classifier
from stream.errors import StreamError
from stream.headers import ID, SOURCE_OFFSET, SOURCE_PARTITION, SOURCE_TOPIC
from stream.kafka.admin import require_topics
from stream.kafka.security import librdkafka_options
from stream.settings import load_settings

# Few enough for a transformer on a CPU to finish well within Kafka's five minutes between polls.
BATCH_RECORDS = 64
# How soon a request to stop is noticed.
POLL_SECONDS = 0.5
# A worker repeats only what it sent after its last commit. This covers that in about 200 MB.
REMEMBERED_POSTS = 1_000_000


class RecentPosts:
    """Memory does not outlive the process, so a real sink should also use the id as its key."""

    def __init__(self) -> None:
        self._ids: OrderedDict[str, None] = OrderedDict()

    def is_new(self, post_id: str) -> bool:
        if post_id in self._ids:
            return False
        self._ids[post_id] = None
        if len(self._ids) > REMEMBERED_POSTS:
            self._ids.popitem(last=False)
        return True


def id_of(message: Message) -> str:
    """The same for each copy of a post, and for no other. Outputs of version 0.1.0 have only their source."""
    header = dict(message.headers() or ()).get(ID)
    return header.decode(errors="replace") if isinstance(header, bytes) else source_of(message)


def source_of(message: Message) -> str:
    """Where the post stood in the input topic. Another may stand there once the topic is made again."""
    headers = dict(message.headers() or ())
    parts = [headers.get(name) for name in (SOURCE_TOPIC, SOURCE_PARTITION, SOURCE_OFFSET)]
    known = [part.decode(errors="replace") for part in parts if isinstance(part, bytes)]
    if len(known) == len(parts):
        return "/".join(known)
    # No worker wrote this record, so it is a copy of nothing.
    return f"{message.topic()}/{message.partition()}/{message.offset()}"


def texts_of(value: bytes) -> tuple[str | None, str | None]:
    """The original and the normalized text. Either is None in an event that was skipped."""
    try:
        # Python refuses an integer of thousands of digits, which a poster is free to send.
        event = json.loads(value, parse_int=float)
        original, normalized = event.get("text"), event.get("normalized_text")
    except (ValueError, RecursionError, AttributeError):
        return None, None
    return original if isinstance(original, str) else None, normalized if isinstance(
        normalized, str
    ) else None


def judge(
    messages: Sequence[Message], classify: Classifier, recent: RecentPosts
) -> list[dict[str, str | None]]:
    posts = []
    for message in messages:
        if error := message.error():
            raise KafkaException(error)
        value = message.value()
        # A record without a value is a tombstone: the post was deleted.
        if value is not None and recent.is_new(id_of(message)):
            posts.append((source_of(message), texts_of(value)))

    # Most posts come back unchanged, and those are classified once.
    texts = list({text for _, pair in posts for text in pair if text is not None})
    labels: dict[str | None, str] = dict(zip(texts, classify(texts), strict=True)) if texts else {}
    return [
        {"source": source, "original": labels.get(original), "normalized": labels.get(normalized)}
        for source, (original, normalized) in posts
    ]


def consume(model: str, group: str) -> None:
    settings = load_settings()
    require_topics(settings, [settings.output_topic])
    classify, recent = load_classifier(model), RecentPosts()
    stopping = threading.Event()
    for stop_signal in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop_signal, lambda *_: stopping.set())

    options = {"group.id": group, "auto.offset.reset": "earliest", "enable.auto.offset.store": False}
    consumer = Consumer(librdkafka_options(settings) | options)
    try:
        consumer.subscribe([settings.output_topic])
        while not stopping.is_set():
            messages = consumer.consume(BATCH_RECORDS, POLL_SECONDS)
            for verdict in judge(messages, classify, recent):
                print(json.dumps(verdict), flush=True)
            # Only now may these offsets be committed: a crash repeats a post and never skips one.
            for message in messages:
                mark_done(consumer, message)
    finally:
        consumer.close()


def mark_done(consumer: Consumer, message: Message) -> None:
    try:
        consumer.store_offsets(message)
    except KafkaException as error:
        # After a rebalance the partition's new owner reads the record again.
        if error.args[0].code() != KafkaError._STATE:
            raise


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--model", required=True, metavar="NAME")
    parser.add_argument("--group", default="moderation")
    arguments = parser.parse_args()
    try:
        consume(arguments.model, arguments.group)
    except (StreamError, NormalizerError, KafkaException) as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()

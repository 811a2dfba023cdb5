"""Starts a worker. The quick checks come first, so that a mistake is reported before torch is imported."""

import asyncio
import logging
import zlib

from confluent_kafka import Consumer, KafkaException, TopicPartition

from stream.hosting import process
from stream.hosting.models import ModelFile
from stream.hosting.status import StatusServer
from stream.kafka.admin import require_topics
from stream.kafka.client import Client
from stream.kafka.lag_metrics import LagCollector
from stream.kafka.offsets import committed_offsets, offset_ranges
from stream.settings import Settings
from stream.worker.health import Health
from stream.worker.metrics import Metrics

log = logging.getLogger(__name__)


def run_worker(settings: Settings) -> None:
    """Return after a clean stop, or raise a StreamError or a NormalizerError."""
    process.begin(settings)
    health = Health(settings.stall_timeout)
    metrics = Metrics(health)
    server = StatusServer(settings.http_host, settings.http_port, metrics.registry, health)
    server.start()
    settings = _with_full_instance_id(settings, require_topics(settings, settings.topics))
    if settings.start_at == "latest":
        _skip_backlog_of_new_group(settings)

    from stream.worker.lifecycle import serve

    model = ModelFile(process.chosen_model(settings), settings, metrics)
    lag = LagCollector(settings, settings.input_topic, settings.group_id, owned=lambda: health.partitions)
    metrics.registry.register(lag)
    log.info(
        "Normalizing %s into %s",
        settings.input_topic,
        settings.output_topic,
        extra={
            "brokers": settings.brokers,
            "group": settings.group_id,
            "model": model.model_id,
            "http": server.url,
        },
    )

    with process.watching(model, health) as watchdog:
        lag.start()
        try:
            asyncio.run(serve(settings, model, health, metrics, watchdog))
        finally:
            lag.stop()


def _with_full_instance_id(settings: Settings, partition_counts: dict[str, int]) -> Settings:
    """A static member that comes back gets its old partitions, even if the topics have changed meanwhile.

    With the topics in its id, it is then a new member, and the group shares them all out again.
    """
    if settings.group_instance_id is None:
        return settings
    inputs = sorted((topic, partition_counts[topic]) for topic in settings.input_topics)
    full_id = f"{settings.group_instance_id}-{zlib.crc32(repr(inputs).encode()):08x}"
    return settings.model_copy(update={"group_instance_id": full_id})


def _skip_backlog_of_new_group(settings: Settings) -> None:
    """Commit the ends of each topic of which the group has no offsets.

    The consumer's own `latest` would also skip the first posts of a partition that is added later, and
    all that waits behind an offset that has gone out of range.
    """
    group = settings.group_id
    client = Client(Consumer, settings, {"group.id": group, "enable.auto.commit": False})
    consumer = client.handle
    try:
        for topic in settings.input_topics:
            partitions = client.partitions(topic)
            if not committed_offsets(consumer, group, topic, partitions):
                held = offset_ranges(consumer, topic, partitions)
                ends = [TopicPartition(topic, partition, offsets.stop) for partition, offsets in held.items()]
                consumer.commit(offsets=ends, asynchronous=False)
    except KafkaException as error:
        # Most likely another worker has just done the same, and joined. At worst the backlog is read.
        log.warning("Could not start the group at the latest offsets: %s", error.args[0].str())
    finally:
        consumer.close()

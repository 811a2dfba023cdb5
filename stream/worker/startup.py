"""Starts a worker. The quick checks come first, so that a mistake is reported before torch is imported."""

import asyncio
import logging
import signal
import sys
from pathlib import Path

from confluent_kafka import Consumer, KafkaException, TopicPartition

from normalizer import ModelError
from stream.kafka.admin import require_topics
from stream.kafka.client import Client
from stream.kafka.lag_metrics import LagCollector
from stream.kafka.offsets import committed_offsets, offset_ranges
from stream.logs import configure_logging
from stream.settings import Settings, misspelled_variables
from stream.worker import runtime
from stream.worker.health import Health, Watchdog
from stream.worker.http import StatusServer
from stream.worker.metrics import Metrics
from stream.worker.models import ModelFile

log = logging.getLogger(__name__)


def run_worker(settings: Settings) -> None:
    """Return after a clean stop, or raise a StreamError or a NormalizerError."""
    # Nothing has been read yet, so there is nothing to drain.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    runtime.tune_for_loading()
    configure_logging(settings.log_format, settings.log_level)
    for name, likely in misspelled_variables().items():
        log.warning("%s is not a setting; is it meant to be %s?", name, likely)

    if settings.model is not None and not settings.model.is_file():
        raise ModelError(f"ATN_MODEL: there is no file {settings.model}; `atn build --output FILE` makes one")
    health = Health(settings.stall_timeout)
    metrics = Metrics(health)
    server = StatusServer(settings.http_host, settings.http_port, metrics.registry, health)
    server.start()
    require_topics(settings, settings.topics)
    if settings.start_at == "latest":
        _skip_backlog_of_new_group(settings)

    from stream.worker.lifecycle import serve

    model = ModelFile(settings.model or _default_model(), settings, metrics)
    lag = LagCollector(settings, settings.input_topic, settings.group_id, owned=lambda: health.partitions)
    metrics.registry.register(lag)
    watchdog = Watchdog(health)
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

    runtime.tune_for_batches()
    model.watch()
    watchdog.start()
    lag.start()
    try:
        asyncio.run(serve(settings, model, health, metrics, watchdog))
    finally:
        lag.stop()
        model.stop()


def _default_model() -> Path:
    from normalizer.cache import default_model

    return default_model()


def _skip_backlog_of_new_group(settings: Settings) -> None:
    """Commit the ends for a group that has no offsets.

    The consumer's own `latest` would also skip the first posts of a partition that is added later, and
    all that waits behind an offset that has gone out of range.
    """
    topic, group = settings.input_topic, settings.group_id
    client = Client(Consumer, settings, {"group.id": group, "enable.auto.commit": False})
    consumer = client.handle
    try:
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

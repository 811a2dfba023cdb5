"""Starts a worker. The quick checks come first, so that a mistake is reported before torch is imported."""

import asyncio
import logging
import zlib

from stream.hosting import process
from stream.hosting.models import ModelFile
from stream.hosting.status import StatusServer
from stream.kafka.admin import require_topics
from stream.kafka.lag_metrics import LagCollector
from stream.kafka.ownership import claim_group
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
    partition_counts = require_topics(settings, settings.topics)
    settings.require_room_to_keep_partitions(partition_counts)
    settings = _with_full_instance_id(settings, partition_counts)
    if settings.exactly_once:
        from stream.worker.transport.transactions import require_transactions

        require_transactions(settings)
    claim_group(settings, skips_backlog=settings.start_at == "latest")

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

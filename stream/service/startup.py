"""Starts the service. It listens before the model is loaded, so that probes are answered meanwhile."""

import asyncio
import logging

from stream.hosting import process
from stream.hosting.health import Health
from stream.hosting.metrics import EventMetrics
from stream.hosting.models import ModelFile
from stream.service.answers import advance
from stream.service.batcher import Batcher
from stream.service.routes import Routes
from stream.service.server import listening
from stream.settings import HostSettings

log = logging.getLogger(__name__)


def run_service(settings: HostSettings) -> None:
    """Return after a clean stop, or raise a StreamError or a NormalizerError."""
    process.begin(settings)
    asyncio.run(_serve(settings))
    log.info("Stopped")


async def _serve(settings: HostSettings) -> None:
    health = Health(settings.stall_timeout)
    metrics = EventMetrics(health)
    routes = Routes(health, metrics)
    async with listening(routes, settings.http_host, settings.http_port) as url:
        model = await asyncio.to_thread(lambda: ModelFile(process.chosen_model(settings), settings, metrics))
        with process.watching(model, health) as watchdog:
            routes.batcher = Batcher(lambda jobs: advance(jobs, model.transformer, metrics), health)
            health.has_started = True
            log.info("Serving POST /normalize", extra={"model": model.model_id, "http": url})
            await process.until_stopped(asyncio.Event(), health, watchdog)

"""The worker's pipeline as a plain call, for a backfill."""

import asyncio
from collections.abc import Coroutine
from typing import Any, TypeVar

from aiokafka.errors import KafkaError

from stream.errors import BrokerError
from stream.hosting import process, runtime
from stream.hosting.health import Watchdog
from stream.hosting.models import ModelFile
from stream.settings import Settings
from stream.worker.health import Health
from stream.worker.metrics import Metrics
from stream.worker.pipeline import Pipeline
from stream.worker.records import Fetch
from stream.worker.shipment import Shipment
from stream.worker.transport.failures import explain
from stream.worker.transport.producer import Producer

Outcome = TypeVar("Outcome")


class Forwarder:
    """Loads the model once: a new file or list would change the reading halfway through."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._health = Health(settings.stall_timeout)
        self._metrics = Metrics(self._health)
        self.model = ModelFile(process.chosen_model(settings), settings, self._metrics)
        runtime.tune_for_batches()
        self._runner = asyncio.Runner()
        self._producer: Producer | None = None

    def start(self, backfill: str) -> None:
        async def start() -> Pipeline:
            self._producer = producer = Producer(self._settings)
            with self._health.waiting_for("the brokers to accept a producer"):
                await producer.start()
            return Pipeline(self._settings, self.model, producer, self._health, self._metrics, backfill)

        Watchdog(self._health).start()
        self._pipeline = self._finish(start())

    def forward(self, fetch: Fetch) -> Shipment:
        """Returns once the brokers have confirmed every output."""
        return self._finish(self._pipeline.forward(fetch))

    def close(self) -> None:
        if self._producer is not None:
            self._runner.run(self._producer.stop())
        self._runner.close()

    def _finish(self, step: Coroutine[Any, Any, Outcome]) -> Outcome:
        try:
            return self._runner.run(step)
        except KafkaError as error:
            raise BrokerError(explain(error, self._settings)) from None

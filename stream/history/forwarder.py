"""The worker's pipeline as a plain call, for a backfill."""

import asyncio
import signal
from collections.abc import Coroutine, Iterator
from contextlib import contextmanager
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
        self._watchdog = Watchdog(self._health)
        self._runner = asyncio.Runner()
        self._producer: Producer | None = None

    def start(self, backfill: str) -> None:
        async def start() -> Pipeline:
            self._producer = producer = Producer(self._settings)
            with self._health.waiting_for("the brokers to accept a producer"):
                await producer.start()
            return Pipeline(self._settings, self.model, producer, self._health, self._metrics, backfill)

        self._watchdog.start()
        with self.uninterrupted():
            self._pipeline = self._finish(start())

    @contextmanager
    def uninterrupted(self) -> Iterator[None]:
        """SIGINT and SIGTERM raise KeyboardInterrupt after the block, which has a worker's time to end."""
        received = []

        def note(number: int, _frame: object) -> None:
            received.append(number)
            self._watchdog.exit_within(process.EXIT_SECONDS)

        usual = {number: signal.signal(number, note) for number in (signal.SIGINT, signal.SIGTERM)}
        try:
            yield
        finally:
            for number, handler in usual.items():
                signal.signal(number, handler)
        if received:
            raise KeyboardInterrupt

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

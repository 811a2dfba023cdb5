"""The two halves of a fetch's way: prepare its outputs, then deliver them."""

import asyncio
import logging
import time
from collections import defaultdict, deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import TypeVar

from stream.events import RegistryUnavailable
from stream.hosting.models import ModelFile
from stream.settings import Settings
from stream.worker.advice import Advisor
from stream.worker.cadence import Cadence
from stream.worker.health import Health
from stream.worker.metrics import Metrics
from stream.worker.records import Destination, Fetch, Refusal
from stream.worker.shipment import Shipment
from stream.worker.transport.producer import Parcel, Producer

log = logging.getLogger(__name__)

REGISTRY = "the schema registry"
REGISTRY_RETRY_SECONDS = 1.0

Outcome = TypeVar("Outcome")
Queues = dict[Destination, deque[Parcel]]


class Pipeline:
    def __init__(
        self, settings: Settings, model: ModelFile, producer: Producer, health: Health, metrics: Metrics
    ) -> None:
        self._settings = settings
        self._model = model
        self._producer = producer
        self._health = health
        self._metrics = metrics
        self._advisor = Advisor(settings)
        self.cadence = Cadence(settings.batch_size, settings.batch_interval)
        self._model_turn = asyncio.Lock()
        # Off the event loop, which meanwhile fetches, produces and sends heartbeats.
        self._model_thread = ThreadPoolExecutor(max_workers=1, thread_name_prefix="model")

    async def prepare(self, fetch: Fetch) -> tuple[Shipment, Queues]:
        self.cadence.begin_batch(fetch)
        counts = self._producer.partition_counts()
        return await self._on_model_thread(partial(self._pack, fetch, counts))

    async def deliver(self, shipment: Shipment, queues: Queues) -> None:
        """Return once the brokers have confirmed an output for every record, or raise.

        A partition has one parcel in flight, so that nothing overtakes a parcel that is refused.
        """
        while parcels := [queue.popleft() for queue in queues.values() if queue]:
            with self._health.waiting_for("the brokers to confirm output"):
                refusals = await self._producer.send(parcels)
            for parcel, refusal in refusals:
                replacements = await self._on_model_thread(partial(self._replace, shipment, parcel, refusal))
                queues[replacements[0].destination].extendleft(reversed(replacements))
        if shipment.inputs:
            self._metrics.count_delivered(shipment)
            self._advisor.review(shipment)

    async def let_records_gather(self, last: Fetch) -> None:
        """Under a light load, fewer and larger batches cost less."""
        if (pause := self.cadence.next_batch(last) - time.monotonic()) > 0:
            await asyncio.sleep(pause)

    async def _on_model_thread(self, work: Callable[[], Outcome]) -> Outcome:
        """A registry that fails is no record's fault, so the same work is tried until it answers."""
        async with self._model_turn:
            while True:
                try:
                    with self._health.waiting_for("the model"):
                        outcome = await asyncio.get_running_loop().run_in_executor(self._model_thread, work)
                except RegistryUnavailable as error:
                    self._note_registry(str(error))
                    await asyncio.sleep(REGISTRY_RETRY_SECONDS)
                else:
                    self._note_registry(None)
                    return outcome

    def _note_registry(self, outage: str | None) -> None:
        if outage == self._health.registry_outage:
            return
        if outage:
            log.error("Posts are waiting, because %s", outage)
        else:
            log.info("The schema registry answers again")
        self._health.registry_outage = outage
        self._health.observe(REGISTRY, outage is not None)

    def _pack(self, fetch: Fetch, partition_counts: dict[str, int]) -> tuple[Shipment, Queues]:
        shipment = Shipment(fetch, self._model.transformer, self._settings, partition_counts)
        if shipment.inputs:
            self._metrics.count_transformed(shipment)
        queues: Queues = defaultdict(deque)
        for destination, records in shipment.route().items():
            queues[destination].extend(self._producer.pack(destination, records))
        return shipment, queues

    def _replace(self, shipment: Shipment, parcel: Parcel, refusal: Refusal) -> list[Parcel]:
        """A broker refuses a parcel as a whole, so it is halved until the record at fault is alone."""
        if middle := len(parcel.records) // 2:
            halves = parcel.records[:middle], parcel.records[middle:]
            return [part for half in halves for part in self._producer.pack(parcel.destination, half)]
        destination, record = shipment.instead_of(parcel.records[0], parcel.destination, refusal)
        return self._producer.pack(destination, [record])

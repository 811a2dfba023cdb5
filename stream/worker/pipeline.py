"""Records in, outputs and dead letters written. It needs neither a Faust app nor a group."""

import asyncio
import logging
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple, TypeVar

from stream.events import Batch, RegistryUnavailable, Transformer
from stream.headers import SOURCE_TOPIC
from stream.hosting.models import ModelFile
from stream.settings import Settings
from stream.worker.advice import Advisor
from stream.worker.health import Health
from stream.worker.metrics import Metrics
from stream.worker.records import Destination, Fetch, Headers, Outputs, Refusal
from stream.worker.shipment import Shipment
from stream.worker.transport.packing import Parcel
from stream.worker.transport.producer import Producer

log = logging.getLogger(__name__)

REGISTRY = "the schema registry"
REGISTRY_RETRY_SECONDS = 1.0
# Slow is not stalled: a call may take this much longer for each byte, several times the costliest text.
MODEL_SECONDS_PER_BYTE = 0.0001

Outcome = TypeVar("Outcome")


class Load(NamedTuple):
    """A fetch's outputs, ready to send."""

    shipment: Shipment
    # In order. What a broker refuses is replaced here, so a second delivery does not meet it again.
    parcels: dict[Destination, list[Parcel]]
    transformer: Transformer
    seconds: float


class Pipeline:
    def __init__(
        self,
        settings: Settings,
        model: ModelFile,
        producer: Producer,
        health: Health,
        metrics: Metrics,
        backfill: str | None = None,
    ) -> None:
        """The outputs of a `backfill` carry its name, and ids of their own. It writes no dead letters."""
        self.producer = producer
        self.is_running_model = False
        self._settings = settings
        self._model = model
        self._health = health
        self._metrics = metrics
        self._backfill = backfill
        self._advisor = Advisor(settings)
        self._model_turn = asyncio.Lock()
        # Off the event loop, which meanwhile fetches, produces and sends heartbeats.
        self._model_thread = ThreadPoolExecutor(max_workers=1, thread_name_prefix="model")

    async def forward(self, fetch: Fetch) -> Shipment:
        """The three steps below, for a caller that does not overlap one fetch with the next."""
        load = await self.prepare(fetch)
        await self.deliver(load)
        self.count_delivered(load)
        return load.shipment

    async def prepare(self, fetch: Fetch) -> Load:
        return await self._on_model_thread(partial(self._load, fetch, self.producer.outputs()), fetch)

    async def deliver(self, load: Load) -> None:
        """Return once the brokers have confirmed an output for every record, or raise.

        A partition has one parcel in flight, so that nothing overtakes a parcel that is refused.
        """
        confirmed: dict[Destination, int] = {}
        while parcels := [
            queue[place]
            for destination, queue in load.parcels.items()
            if (place := confirmed.setdefault(destination, 0)) < len(queue)
        ]:
            with self._health.waiting_for("the brokers to confirm output"):
                refusals = await self.producer.send(parcels)
            for parcel in parcels:
                if refusal := refusals.get(parcel.destination):
                    await self._replace(load, parcel, confirmed[parcel.destination], refusal)
                else:
                    confirmed[parcel.destination] += 1

    def count_delivered(self, load: Load) -> None:
        if load.shipment.inputs:
            self._metrics.count_delivered(load.shipment)
            self._advisor.review(load.shipment)

    def _load(self, fetch: Fetch, outputs: Outputs) -> Load:
        started, transformer = time.monotonic(), self._model.transformer
        shipment = Shipment(fetch, transform(transformer, fetch), self._settings, outputs, self._backfill)
        if shipment.inputs:
            self._metrics.count_transformed(shipment)
        parcels = {place: self.producer.pack(place, records) for place, records in shipment.route().items()}
        return Load(shipment, parcels, transformer, time.monotonic() - started)

    async def _replace(self, load: Load, parcel: Parcel, place: int, refusal: Refusal) -> None:
        """A broker refuses a parcel as a whole, so it is halved until the record at fault is alone."""
        destination, records = parcel.destination, parcel.records
        instead = []
        if middle := len(records) // 2:
            for half in (records[:middle], records[middle:]):
                instead += await asyncio.to_thread(self.producer.pack, destination, half)
        elif refusal is Refusal.TOO_LARGE and (tight := await self.producer.compressed(parcel)):
            instead = [tight]
        else:
            index = records[0][0]
            slim = await self._slim(load, index) if load.shipment.may_slim(index, refusal) else None
            if next_best := load.shipment.instead_of(records[0], destination, refusal, slim):
                instead = await asyncio.to_thread(self.producer.pack, next_best[0], [next_best[1]])
        if instead and instead[0].destination != destination:
            load.parcels.setdefault(instead[0].destination, []).append(instead.pop())
        load.parcels[destination][place : place + 1] = instead

    async def _slim(self, load: Load, index: int) -> Batch:
        """The record's output with each text only once."""
        fetch, output = load.shipment.fetch, load.shipment.batch.outputs[index]
        if output and (self._settings.value_format, self._settings.output_mode) == ("json", "add"):
            # This way needs no second call of the model.
            return Batch([await asyncio.to_thread(load.transformer.without_added_text, output)])
        return await self._on_model_thread(
            partial(load.transformer, [fetch.records[index].value], [_headers(fetch, index)], slim=True),
            fetch,
        )

    async def _on_model_thread(self, work: Callable[[], Outcome], fetch: Fetch) -> Outcome:
        """A registry that fails is no record's fault, so the same work is tried until it answers."""
        allowance = MODEL_SECONDS_PER_BYTE * min(fetch.value_bytes, self._settings.max_record_bytes)
        async with self._model_turn:
            while True:
                try:
                    with self._health.waiting_for("the model", allowance):
                        loop = asyncio.get_running_loop()
                        outcome = await loop.run_in_executor(self._model_thread, self._run, work)
                except RegistryUnavailable as error:
                    self._note_registry(str(error))
                    await asyncio.sleep(REGISTRY_RETRY_SECONDS)
                else:
                    self._note_registry(None)
                    return outcome

    def _run(self, work: Callable[[], Outcome]) -> Outcome:
        self.is_running_model = True
        try:
            return work()
        finally:
            self.is_running_model = False

    def _note_registry(self, outage: str | None) -> None:
        if outage == self._health.registry_outage:
            return
        if outage:
            log.error("Posts are waiting, because %s", outage)
        else:
            log.info("The schema registry answers again")
        self._health.registry_outage = outage
        self._health.observe(REGISTRY, outage is not None)


def transform(transformer: Transformer, fetch: Fetch) -> Batch:
    """The call of the model. A record past the worker's limit is not even parsed."""
    values = [record.value for record in fetch.records]
    for index in fetch.oversized:
        values[index] = None
    incoming = [_headers(fetch, index) for index in range(len(values))] if transformer.reads_headers else None
    batch = transformer(values, incoming)
    batch.tombstones -= len(fetch.oversized)
    return batch


def _headers(fetch: Fetch, index: int) -> Headers:
    """A schema's id counts within its topic's context, which the codec takes from the last such header."""
    return [*fetch.records[index].headers, (SOURCE_TOPIC, fetch.sources[index].topic.encode())]

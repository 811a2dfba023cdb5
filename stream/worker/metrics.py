"""The worker's Prometheus metrics. They are updated once a batch, never once a record."""

import time
from collections import Counter as Tally
from collections.abc import Iterable, Iterator

import numpy as np
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, Info, ProcessCollector
from prometheus_client.core import HistogramMetricFamily
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString

from normalizer.catalog import DEFENSES
from stream.events import Reason, Skipped
from stream.worker.health import Health
from stream.worker.records import Fetch
from stream.worker.shipment import REFUSED, TOO_LARGE, Shipment

OUTCOMES = ("unchanged", "changed", *Skipped, "tombstone", "dead_letter")
BATCH_SIZE_BUCKETS = (1, 4, 16, 64, 256, 1024, 4096, 16384)
MODEL_BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)
# From an idle pipeline to a backlog of an hour.
DELAY_BUCKETS = (0.005, 0.01, 0.02, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60, 300, 900, 3600, float("inf"))


class DelayHistogram(Collector):
    """Takes a batch at once: the library's histogram would add a microsecond to every post."""

    def __init__(self) -> None:
        # Replaced as one, so that a scrape sees counts and a sum that belong together.
        self._counts_and_sum = (np.zeros(len(DELAY_BUCKETS), np.int64), 0.0)

    def observe(self, fetch: Fetch) -> None:
        milliseconds = np.array([record.timestamp or 0 for record in fetch.records], np.int64)
        # A record may have no timestamp, and its producer's clock may be ahead of ours.
        delays = (time.time() - milliseconds[milliseconds > 0] / 1000).clip(min=0)
        added = np.bincount(np.searchsorted(DELAY_BUCKETS, delays), minlength=len(DELAY_BUCKETS))
        counts, total = self._counts_and_sum
        self._counts_and_sum = (counts + added, total + float(delays.sum()))

    def collect(self) -> Iterator[HistogramMetricFamily]:
        counts, total = self._counts_and_sum
        bounds = [floatToGoString(bound) for bound in DELAY_BUCKETS]  # type: ignore[no-untyped-call]
        yield HistogramMetricFamily(
            "atn_end_to_end_delay_seconds",
            "From a record's timestamp until the broker confirmed its output.",
            buckets=list(zip(bounds, counts.cumsum().tolist(), strict=True)),
            sum_value=total,
        )


class Metrics:
    def __init__(self, health: Health) -> None:
        self.registry = registry = CollectorRegistry()
        self._records_in = self._counter("atn_records_in", "Records read.")
        self._bytes_in = self._counter("atn_bytes_in", "Bytes of the values read.")
        self._records_out = self._counter("atn_records_out", "Records confirmed.", "outcome", OUTCOMES)
        self._bytes_out = self._counter("atn_bytes_out", "Bytes of the values confirmed.")
        self._changed = self._counter(
            "atn_posts_changed", "Posts that a defense changed.", "defense", DEFENSES
        )
        self._dead_letters = self._counter(
            "atn_dead_letters", "Dead letters confirmed.", "reason", (*Reason, TOO_LARGE, REFUSED)
        )
        self.rebalances = self._counter("atn_rebalances", "Assignments received, the first included.")
        self.commit_failures = self._counter("atn_commit_failures", "Commits that the group turned down.")
        self.offset_resets = self._counter("atn_offset_resets", "Positions that were out of range.")
        self.model_reloads = self._counter(
            "atn_model_reloads", "New model files seen.", "result", ("loaded", "refused")
        )
        self.model = Info("atn_model", "The model in use.", registry=registry)
        self._batch_size = Histogram(
            "atn_batch_size_records", "Records in a batch.", buckets=BATCH_SIZE_BUCKETS, registry=registry
        )
        self._model_seconds = Histogram(
            "atn_model_duration_seconds",
            "The model's time for a batch.",
            buckets=MODEL_BUCKETS,
            registry=registry,
        )
        self._delay = DelayHistogram()
        registry.register(self._delay)
        assigned = Gauge(
            "atn_assigned_partitions", "Input partitions that this worker owns.", registry=registry
        )
        assigned.set_function(lambda: len(health.partitions))
        healthy = Gauge("atn_healthy", "1 while /healthz passes, and otherwise 0.", registry=registry)
        healthy.set_function(lambda: health.stall() is None)
        ProcessCollector(registry=registry)

    def count_transformed(self, shipment: Shipment) -> None:
        self._records_in.inc(len(shipment.inputs))
        self._bytes_in.inc(shipment.fetch.value_bytes)
        self._batch_size.observe(len(shipment.inputs))
        self._model_seconds.observe(shipment.batch.model_seconds)

    def count_delivered(self, shipment: Shipment) -> None:
        for outcome, count in _outcomes(shipment).items():
            self._records_out.labels(outcome).inc(count)
        for defense, count in shipment.batch.defenses.items():
            self._changed.labels(defense).inc(count)
        for reason, count in Tally(cause.reason for cause in shipment.dead_letters.values()).items():
            self._dead_letters.labels(reason).inc(count)
        self._bytes_out.inc(sum(map(len, filter(None, shipment.batch.outputs))))
        self._delay.observe(shipment.fetch)

    def _counter(self, name: str, meaning: str, label: str = "", values: Iterable[str] = ()) -> Counter:
        counter = Counter(name, meaning, [label] if label else [], registry=self.registry)
        # A series that starts at zero lets `increase` see its first event.
        for value in values:
            counter.labels(value)
        return counter


def _outcomes(shipment: Shipment) -> Tally[str]:
    """One outcome for each record. Of several that apply, the later one here wins."""
    batch = shipment.batch
    by_index = dict.fromkeys(batch.changed, "changed")
    if batch.tombstones:
        by_index |= {index: "tombstone" for index, value in enumerate(shipment.inputs) if value is None}
    by_index |= batch.skipped
    by_index |= dict.fromkeys(shipment.dead_letters, "dead_letter")
    return Tally(by_index.values()) + Tally(unchanged=len(shipment.inputs) - len(by_index))

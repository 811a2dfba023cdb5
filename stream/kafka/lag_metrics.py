"""Lag as Prometheus metrics, kept fresh by a thread and a client that share nothing with the worker."""

import logging
import threading
import time
from collections.abc import Callable, Collection, Iterator

from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from stream.errors import StreamError
from stream.kafka.connection import ConnectionSettings
from stream.kafka.lag import Lag, LagReader, PartitionLag

log = logging.getLogger(__name__)

# Well within the usual scrape interval of 15 seconds, at four small requests a broker each time.
REFRESH_SECONDS = 5.0
# A reading that hangs may be this late. After that, no figure is better than an old one.
GRACE_SECONDS = 20.0
# A reading in flight is abandoned, so that an unreachable broker cannot delay a shutdown.
STOP_SECONDS = 1.0

Gauge = tuple[str, str, Callable[[PartitionLag], float | None]]
GAUGES: tuple[Gauge, ...] = (
    ("atn_consumer_lag", "Records that the group has not committed yet.", lambda lag: lag.records),
    ("atn_consumer_lag_seconds", "Age of the oldest record not committed yet.", lambda lag: lag.seconds),
    ("atn_consumer_offset", "The offset at which the group would resume.", lambda lag: lag.position),
    ("atn_input_end_offset", "The offset that the next input record will get.", lambda lag: lag.end),
)


class LagCollector(Collector):
    """`owned` is asked at every scrape, so a partition that was given up is dropped at once."""

    def __init__(
        self,
        settings: ConnectionSettings,
        topic: str,
        group: str,
        owned: Callable[[], Collection[int]] | None = None,
        refresh_seconds: float = REFRESH_SECONDS,
    ) -> None:
        self._settings = settings
        self._topic = topic
        self._group = group
        self._owned = owned
        self._refresh_seconds = refresh_seconds
        self._latest: Lag | None = None
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._keep_reading, name="lag", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        if self._thread.is_alive():
            self._thread.join(STOP_SECONDS)

    def collect(self) -> Iterator[GaugeMetricFamily]:
        lag = self._latest
        if lag is not None and time.monotonic() - lag.read_at > self._refresh_seconds + GRACE_SECONDS:
            lag = None
        up = GaugeMetricFamily(
            "atn_lag_reader_up", "Whether lag could be read from the brokers.", labels=("group", "topic")
        )
        up.add_metric((self._group, self._topic), lag is not None)
        yield up

        partitions = lag.partitions if lag is not None else ()
        if self._owned is not None:
            owned = self._owned()
            partitions = tuple(partition for partition in partitions if partition.partition in owned)
        for name, description, measure in GAUGES:
            gauge = GaugeMetricFamily(name, description, labels=("group", "topic", "partition"))
            for partition in partitions:
                if (value := measure(partition)) is not None:
                    gauge.add_metric((self._group, self._topic, str(partition.partition)), value)
            yield gauge

    def _keep_reading(self) -> None:
        reader: LagReader | None = None
        last_failure = None
        while not self._stopping.is_set():
            try:
                reader = reader or LagReader(self._settings, self._topic, self._group)
                self._latest, last_failure = reader.read(self._owned() if self._owned else None), None
            except Exception as error:
                # Whatever went wrong, the next reading may work. An outage is logged once.
                self._latest = None
                if str(error) != last_failure and not self._stopping.is_set():
                    log.warning("Lag is unknown: %s", error, exc_info=not isinstance(error, StreamError))
                last_failure = str(error)
            self._stopping.wait(self._refresh_seconds)
        if reader is not None:
            reader.close()

"""Throughput and the time to catch up, from successive readings of lag."""

from collections import deque
from typing import NamedTuple

from stream.kafka.lag import Lag

# Offsets move in steps, one for each commit. This spans enough of them for a steady figure.
WINDOW_SECONDS = 15.0


class Trend(NamedTuple):
    arriving_per_second: float
    committed_per_second: float
    seconds_to_catch_up: float | None
    """None while the group is behind and not gaining."""


class TrendMeter:
    def __init__(self) -> None:
        self._readings: deque[Lag] = deque()

    def add(self, lag: Lag) -> Trend | None:
        """The trend up to this reading. The first reading has none."""
        self._readings.append(lag)
        while len(self._readings) > 2 and lag.read_at - self._readings[0].read_at > WINDOW_SECONDS:
            self._readings.popleft()
        first = self._readings[0]
        if (seconds := lag.read_at - first.read_at) <= 0:
            return None
        # Partitions are only ever added, at the end. An offset that was moved back is no negative work.
        pairs = list(zip(first.partitions, lag.partitions, strict=False))
        arriving = sum(max(0, now.end - then.end) for then, now in pairs) / seconds
        committed = sum(max(0, now.position - then.position) for then, now in pairs) / seconds
        if lag.total == 0:
            return Trend(arriving, committed, 0.0)
        return Trend(
            arriving, committed, lag.total / (committed - arriving) if committed > arriving else None
        )

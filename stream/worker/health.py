"""A worker's health: that of any host, and its place in the group."""

from stream.hosting import health


class Health(health.Health):
    def __init__(self, stall_seconds: float) -> None:
        super().__init__(stall_seconds)
        # Numbered by `stream.kafka.topics.Inputs`.
        self.partitions: frozenset[int] = frozenset()

"""A worker's health: that of any host, and its place in the group."""

from stream.hosting import health
from stream.hosting.health import Wait, Watchdog

__all__ = ["Health", "Wait", "Watchdog"]


class Health(health.Health):
    def __init__(self, stall_seconds: float) -> None:
        super().__init__(stall_seconds)
        self.partitions: frozenset[int] = frozenset()

    @property
    def has_joined(self) -> bool:
        """A worker has started once it has joined its group."""
        return self.has_started

    @has_joined.setter
    def has_joined(self, has_joined: bool) -> None:
        self.has_started = has_joined

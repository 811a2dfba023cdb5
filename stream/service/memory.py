"""One bound on all that clients can make the service hold: connections, headers, bodies and answers."""

import time
from typing import Protocol

# Python and malloc each keep what was freed, so the process can grow by twice this. With the model, that
# stays below the manifest's limit.
MOST_BYTES = 128 << 20


class Holder(Protocol):
    # When it last made progress, by `time.monotonic`.
    since: float

    def evict(self) -> None:
        """Lets go of everything."""


class Ledger:
    """Room is made by eviction. Turning newcomers away would let a flood keep out the probes too."""

    def __init__(self) -> None:
        self._held: dict[Holder, int] = {}
        self._total = 0

    def hold(self, holder: Holder, size: int) -> None:
        """`size` replaces what it held before. Those that have held the most for the longest make room."""
        self._total += size - self._held.get(holder, 0)
        self._held[holder] = size
        while self._total > MOST_BYTES:
            now = time.monotonic()
            costliest = max(self._held, key=lambda each: self._held[each] * (now - each.since))
            self.forget(costliest)
            costliest.evict()

    def forget(self, holder: Holder) -> None:
        self._total -= self._held.pop(holder, 0)

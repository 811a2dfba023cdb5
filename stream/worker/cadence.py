"""When the next batch starts, and from when its records are asked for.

A call of the model and a fetch request each have a fixed cost, as large as that of hundreds of posts. So
under a light load the worker lets records gather at the brokers, asks once, and makes one batch of them.
A backlog fills its batches, and a full batch is followed at once.
"""

import time

from stream.worker.records import BATCH_BYTES, Fetch, empty_batch

# The request goes out this long before its batch starts, which is enough for a broker in another zone.
# An answer that comes later is not lost: its records start the batch, or join the one after it.
ROUND_TRIP_SECONDS = 0.006
# A broker answers with a megabyte of a partition at most. A batch anywhere near that may have left a
# backlog behind, and one request for each batch would then limit the worker's rate.
LIGHT_BATCH_BYTES = BATCH_BYTES // 16


class Cadence:
    def __init__(self, batch_size: int, batch_interval: float) -> None:
        self._empty_batch = empty_batch(batch_size)
        self._interval = batch_interval
        self._batch_started = 0.0
        # On the monotonic clock. No records are asked for before it.
        self.next_request = 0.0

    def begin_batch(self, fetch: Fetch) -> None:
        self._batch_started = time.monotonic()
        is_light = fetch.value_bytes < LIGHT_BATCH_BYTES
        self.next_request = self.next_batch(fetch) - ROUND_TRIP_SECONDS if is_light else 0.0

    def next_batch(self, last: Fetch) -> float:
        """The earliest start, on the monotonic clock, of the batch after `last`."""
        return self._batch_started + (self._interval if self._empty_batch.after(last).is_left else 0)

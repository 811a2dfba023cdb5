"""Lets the requests that arrive while the model is busy share its next call."""

import asyncio
import time
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from http import HTTPStatus
from typing import NamedTuple

from stream.hosting.health import Health
from stream.hosting.process import log_unexpected
from stream.service.answers import Answer, refusal

# Bounds the model's memory, and the time for which one batch holds up the next.
BATCH_BYTES = 1 << 20
# Past either of these, a request is better sent elsewhere than kept waiting.
MOST_WAITING_BYTES = 8 << 20
LONGEST_WAIT_SECONDS = 1.0

OVERLOADED = refusal(
    HTTPStatus.SERVICE_UNAVAILABLE, "overloaded", "too much is waiting for the model; try again"
)
FAILED = refusal(HTTPStatus.INTERNAL_SERVER_ERROR, "error", "the service failed; its log says where")


class Waiting(NamedTuple):
    body: bytes
    since: float
    answer: asyncio.Future[Answer]


class Batcher:
    """No request waits for company: a batch is whatever has gathered when the model becomes free."""

    def __init__(self, answer_all: Callable[[Sequence[bytes]], list[Answer]], health: Health) -> None:
        self._answer_all = answer_all
        self._health = health
        self._queue: deque[Waiting] = deque()
        self._queued_bytes = 0
        self._working: asyncio.Task[None] | None = None
        # Off the event loop, which meanwhile reads requests and answers probes.
        self._model_thread = ThreadPoolExecutor(max_workers=1, thread_name_prefix="model")

    async def answer(self, body: bytes) -> Answer:
        now = time.monotonic()
        is_late = self._queue and now - self._queue[0].since > LONGEST_WAIT_SECONDS
        if is_late or self._queued_bytes + len(body) > MOST_WAITING_BYTES:
            return OVERLOADED
        waiting = Waiting(body, now, asyncio.get_running_loop().create_future())
        self._queue.append(waiting)
        self._queued_bytes += len(body)
        if self._working is None or self._working.done():
            self._working = asyncio.create_task(self._work())
        return await waiting.answer

    async def _work(self) -> None:
        while self._queue:
            batch = self._take_batch()
            with self._health.waiting_for("the model"):
                answers = await asyncio.get_running_loop().run_in_executor(
                    self._model_thread, self._answer_safely, [waiting.body for waiting in batch]
                )
            for waiting, answer in zip(batch, answers, strict=True):
                if not waiting.answer.cancelled():
                    waiting.answer.set_result(answer)

    def _take_batch(self) -> list[Waiting]:
        batch = [self._queue.popleft()]
        size = len(batch[0].body)
        while self._queue and size + len(self._queue[0].body) <= BATCH_BYTES:
            batch.append(self._queue.popleft())
            size += len(batch[-1].body)
        self._queued_bytes -= size
        return batch

    def _answer_safely(self, bodies: Sequence[bytes]) -> list[Answer]:
        """A request that triggers a bug fails alone."""
        try:
            return self._answer_all(bodies)
        except Exception as error:
            if len(bodies) == 1:
                log_unexpected(error)
                return [FAILED]
        middle = len(bodies) // 2
        return self._answer_safely(bodies[:middle]) + self._answer_safely(bodies[middle:])

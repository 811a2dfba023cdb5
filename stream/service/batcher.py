"""Shares the model among requests: small ones together, and large ones in turns, on a thread apart."""

import asyncio
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from stream.hosting.health import Health
from stream.hosting.process import log_unexpected
from stream.service.answers import SLICE_BYTES, Job
from stream.service.refusals import FAILED, MOST_EVENTS, OVERLOADED, Answer

# Nearly every single post is smaller.
SMALL_BODY_BYTES = 8 << 10
# Past either of these, a request is better sent elsewhere than kept waiting.
MOST_WAITING_BYTES = 8 << 20
LONGEST_WAIT_SECONDS = 1.0
# Slow is not stalled: a call may take this much longer for each byte that its requests have left.
MODEL_SECONDS_PER_BYTE = 0.0001

Advance = Callable[[Sequence[Job]], None]


class Batcher:
    """Slices alone would not do: one event can fill a body, and cannot be cut."""

    def __init__(self, advance: Advance, health: Health) -> None:
        self._small = _Lane("the model", advance, health)
        self._large = _Lane("the model on a large request", advance, health)

    async def answer(self, body: bytes, hold: Callable[[int], None]) -> Answer:
        """Cancelling it ends the request's work with the slice under way. `hold` is told its memory."""
        lane = self._small if len(body) <= SMALL_BODY_BYTES else self._large
        if lane.is_overloaded(len(body)):
            return OVERLOADED
        job = Job(body)
        while job.answer is None:
            hold(job.held_bytes)
            await lane.turn(job)
        return job.answer


@dataclass(eq=False, slots=True)
class _Turn:
    job: Job
    since: float
    over: asyncio.Future[None]


class _Lane:
    """No request waits for company: a call takes whatever has gathered when the thread becomes free."""

    def __init__(self, name: str, advance: Advance, health: Health) -> None:
        self._name = name
        self._advance = advance
        self._health = health
        # In order, each with the bytes that its job has left.
        self._queue: dict[_Turn, int] = {}
        self._working: asyncio.Task[None] | None = None
        # Off the event loop, which meanwhile reads requests and answers probes.
        self._thread = ThreadPoolExecutor(max_workers=1, thread_name_prefix="model")

    def is_overloaded(self, more_bytes: int) -> bool:
        first = next(iter(self._queue), None)
        is_late = first is not None and time.monotonic() - first.since > LONGEST_WAIT_SECONDS
        return is_late or sum(self._queue.values()) + more_bytes > MOST_WAITING_BYTES

    async def turn(self, job: Job) -> None:
        turn = _Turn(job, time.monotonic(), asyncio.get_running_loop().create_future())
        self._queue[turn] = job.bytes_left
        if self._working is None or self._working.done():
            self._working = asyncio.create_task(self._work())
        try:
            await turn.over
        finally:
            self._queue.pop(turn, None)

    async def _work(self) -> None:
        while turns := self._next_turns():
            allowance = MODEL_SECONDS_PER_BYTE * sum(turn.job.bytes_left for turn in turns)
            with self._health.waiting_for(self._name, allowance):
                await asyncio.get_running_loop().run_in_executor(
                    self._thread, self._advance_safely, [turn.job for turn in turns]
                )
            for turn in turns:
                if not turn.over.cancelled():
                    turn.over.set_result(None)

    def _next_turns(self) -> list[_Turn]:
        turns: list[_Turn] = []
        size = events = 0
        for turn, bytes_left in self._queue.items():
            size += bytes_left
            events += turn.job.most_events_left
            if turns and (size > SLICE_BYTES or events > MOST_EVENTS):
                break
            turns.append(turn)
        for turn in turns:
            del self._queue[turn]
        return turns

    def _advance_safely(self, jobs: Sequence[Job]) -> None:
        """A request that triggers a bug fails alone."""
        try:
            return self._advance(jobs)
        except Exception as error:
            if len(jobs) == 1:
                log_unexpected(error)
                jobs[0].answer = FAILED
                return None
        middle = len(jobs) // 2
        self._advance_safely(jobs[:middle])
        return self._advance_safely(jobs[middle:])

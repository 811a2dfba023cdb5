"""Spaces out the fetch requests to each broker, which aiokafka would send back to back."""

import asyncio
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from stream.worker.cadence import Cadence
from stream.worker.transport.internals import Send, wrap_fetch_requests


def pace(fetcher: Any, pause_for: Callable[[int], float], cadence: Cadence | None = None) -> None:
    """`pause_for` gives the seconds between two requests, from the number of partitions.

    The pause comes before a request. After the answer, its records would grow old unread. A `cadence` holds
    requests back further, until their records are wanted.
    """
    next_turns: dict[int, float] = {}

    async def send_in_turn(send: Send, assignment: Any, broker: int, request: object) -> object:
        try:
            await asyncio.sleep(next_turns.get(broker, 0) - time.monotonic())
            # Read only now, and again after each sleep, since a batch that starts meanwhile moves it.
            while cadence and (pause := cadence.next_request - time.monotonic()) > 0:
                await asyncio.sleep(pause)
        except asyncio.CancelledError:
            # As `send` does: aiokafka cancels its requests when it stops, and expects each to return.
            return False
        next_turns[broker] = time.monotonic() + pause_for(len(assignment.tps))
        return await send(assignment, broker, request)

    wrap_fetch_requests(fetcher, lambda send: partial(send_in_turn, send))

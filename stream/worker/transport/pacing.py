"""Spaces out the fetch requests to each broker, which aiokafka would send back to back."""

import asyncio
import time
from typing import Any

# Under a light load, requests for a record or two each would take CPU from the model.
PAUSE_SECONDS = 0.008
# aiokafka's work for a request grows with the number of partitions, so the pause does too.
PAUSE_SECONDS_PER_PARTITION = 0.00005


def pace(fetcher: Any) -> None:
    """The pause comes before a request. After the answer, its records would grow old unread."""
    send = fetcher._proc_fetch_request
    next_turns: dict[int, float] = {}

    async def send_in_turn(assignment: Any, broker: int, request: object) -> object:
        try:
            await asyncio.sleep(next_turns.get(broker, 0) - time.monotonic())
        except asyncio.CancelledError:
            # As `send` does: aiokafka cancels its requests when it stops, and expects each to return.
            return False
        pause = max(PAUSE_SECONDS, len(assignment.tps) * PAUSE_SECONDS_PER_PARTITION)
        next_turns[broker] = time.monotonic() + pause
        return await send(assignment, broker, request)

    fetcher._proc_fetch_request = send_in_turn

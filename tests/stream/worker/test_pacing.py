import asyncio
import time
from types import SimpleNamespace

import pytest

from stream.worker.cadence import LIGHT_BATCH_BYTES, ROUND_TRIP_SECONDS, Cadence
from stream.worker.records import BATCH_BYTES, Fetch
from stream.worker.transport import pacing

ASSIGNMENT = SimpleNamespace(tps=range(12))


def paced(pause_for, cadence=None):
    async def answer(assignment, broker, request):
        return request

    fetcher = SimpleNamespace(_proc_fetch_request=answer)
    pacing.pace(fetcher, pause_for, cadence)
    return lambda broker, request: fetcher._proc_fetch_request(ASSIGNMENT, broker, request)


def test_request_waits_only_for_its_own_broker_and_returns_when_cancelled():
    send = paced(lambda partitions: 300 * partitions)

    async def scenario():
        first = await send(1, "first")
        waiting = asyncio.create_task(send(1, "second"))
        other = await send(2, "other")
        await asyncio.sleep(0)
        waiting.cancel()
        return first, other, await waiting

    assert asyncio.run(scenario()) == ("first", "other", False)


@pytest.mark.parametrize(
    ("records", "size", "batch_waits", "request_waits"),
    [
        (3, 300, True, True),
        (3, LIGHT_BATCH_BYTES, True, False),
        (3, BATCH_BYTES, False, False),
        (10, 300, False, False),
    ],
    ids=["light", "perhaps a backlog of large records", "full of bytes", "full of records"],
)
def test_only_a_light_load_is_held_back(records, size, batch_waits, request_waits):
    cadence, fetch = Cadence(batch_size=10, batch_interval=300), Fetch([None] * records, value_bytes=size)

    cadence.begin_batch(fetch)

    now = time.monotonic()
    assert (cadence.next_batch(fetch) > now, cadence.next_request > now) == (batch_waits, request_waits)


def test_a_request_that_is_already_waiting_goes_out_just_before_the_next_batch():
    cadence, fetch = Cadence(batch_size=10, batch_interval=0.2), Fetch([None])
    send = paced(lambda partitions: 0.01, cadence)

    async def scenario():
        await send(1, "first")
        waiting = asyncio.create_task(send(1, "second"))
        await asyncio.sleep(0)
        cadence.begin_batch(fetch)
        await waiting

    asyncio.run(scenario())

    assert time.monotonic() >= cadence.next_request == cadence.next_batch(fetch) - ROUND_TRIP_SECONDS

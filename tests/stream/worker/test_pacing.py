import asyncio
from types import SimpleNamespace

import pytest

from stream.worker.transport import pacing

ASSIGNMENT = SimpleNamespace(tps=range(12))


@pytest.fixture
def send():
    async def answer(assignment, broker, request):
        return request

    fetcher = SimpleNamespace(_proc_fetch_request=answer)
    pacing.pace(fetcher, lambda partitions: 300 * partitions)
    return lambda broker, request: fetcher._proc_fetch_request(ASSIGNMENT, broker, request)


def test_request_waits_only_for_its_own_broker_and_returns_when_cancelled(send):
    async def scenario():
        first = await send(1, "first")
        waiting = asyncio.create_task(send(1, "second"))
        other = await send(2, "other")
        await asyncio.sleep(0)
        waiting.cancel()
        return first, other, await waiting

    assert asyncio.run(scenario()) == ("first", "other", False)

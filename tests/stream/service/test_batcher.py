import asyncio
from http import HTTPStatus

from stream.hosting.health import Health
from stream.service.batcher import Batcher
from stream.service.refusals import Answer


def test_a_request_that_triggers_a_bug_fails_alone(caplog):
    def advance(jobs):
        if any(job.next_slice() == [b"secret"] for job in jobs):
            raise KeyError("secret")
        for job in jobs:
            job.take([Answer(HTTPStatus.OK, b"")])

    async def ask():
        batcher = Batcher(advance, Health(60))
        return await asyncio.gather(
            *(batcher.answer(body, lambda _: None) for body in (b"a", b"secret", b"c"))
        )

    assert [answer.status for answer in asyncio.run(ask())] == [200, 500, 200]
    assert caplog.messages == ["Unexpected KeyError"]

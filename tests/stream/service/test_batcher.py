import asyncio
from http import HTTPStatus

from stream.hosting.health import Health
from stream.service.answers import Answer
from stream.service.batcher import Batcher


def test_a_request_that_triggers_a_bug_fails_alone(caplog):
    def answer_all(bodies):
        if b"secret" in bodies:
            raise KeyError(bodies)
        return [Answer(HTTPStatus.OK, body) for body in bodies]

    async def ask():
        batcher = Batcher(answer_all, Health(60))
        return await asyncio.gather(*map(batcher.answer, [b"a", b"secret", b"c"]))

    assert [answer.status for answer in asyncio.run(ask())] == [200, 500, 200]
    assert caplog.messages == ["Unexpected KeyError"]

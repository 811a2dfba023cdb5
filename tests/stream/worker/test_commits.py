"""Which offsets the Faust consumer commits, with a scripted group in place of Kafka."""

import asyncio

from stream.settings import Settings
from stream.worker.health import Health
from stream.worker.records import Fetch
from stream.worker.transport.app import FetchApp


class ScriptedMember:
    def __init__(self, positions):
        self.health = Health(60)
        self.waiting = [Fetch(positions=each) for each in positions]
        self.accepts = True
        self.committed = []

    async def next_fetch(self):
        return self.waiting.pop(0) if self.waiting else await asyncio.Future()

    async def commit(self, positions):
        if self.accepts:
            self.committed.append(positions)
        return self.accepts

    def begin_rebalance(self):
        pass


def run(positions, scenario):
    async def main():
        member, failures, messages = ScriptedMember(positions), [], asyncio.Queue()
        consumer = FetchApp(Settings.model_construct(), member, failures.append).fetches
        consumer.callback = messages.put
        reading = asyncio.create_task(consumer._keep_reading("posts"))
        await scenario(consumer, member, messages.get)
        reading.cancel()
        assert not failures
        return member.committed

    return asyncio.run(main())


def test_a_commit_never_passes_a_fetch_that_is_not_acknowledged():
    async def scenario(consumer, member, next_message):
        first, second = await next_message(), await next_message()
        consumer.ack(second)
        await consumer.commit()
        assert not member.committed
        assert member.waiting, "no third fetch is taken while two are in flight"
        consumer.ack(first)
        await consumer.commit()

    assert run([{0: 10, 1: 5}, {0: 9000}, {0: 9001}], scenario) == [{0: 9000, 1: 5}]


def test_a_failed_commit_is_tried_again():
    async def scenario(consumer, member, next_message):
        consumer.ack(await next_message())
        for member.accepts in (False, True, True):
            await consumer.commit()

    assert run([{0: 10}], scenario) == [{0: 10}]


def test_a_rebalance_waits_for_the_work_in_flight_and_commits_it():
    async def scenario(consumer, member, next_message):
        message = await next_message()
        revoking = asyncio.create_task(consumer.on_partitions_revoked(set()))
        await asyncio.sleep(0.01)
        assert not revoking.done()
        consumer.ack(message)
        await revoking

    assert run([{0: 10}], scenario) == [{0: 10}]


def test_offsets_of_partitions_that_were_lost_are_not_committed_later():
    async def scenario(consumer, member, next_message):
        consumer.ack(await next_message())
        member.accepts = False
        await consumer.on_partitions_revoked(set())
        member.accepts = True
        await consumer.commit()

    assert run([{0: 10}], scenario) == []

"""Which offsets the Faust consumer commits, with a scripted group in place of Kafka."""

import asyncio

from stream.kafka.topics import Inputs
from stream.settings import Settings
from stream.worker.health import Health
from stream.worker.records import BATCH_BYTES, Fetch
from stream.worker.transport.app import FetchApp


class ScriptedMember:
    def __init__(self):
        self.health = Health(60)
        self.inputs = Inputs(["posts"])
        self.waiting = asyncio.Queue()
        self.accepts = True
        self.committed = []

    async def next_fetch(self, room):
        return await self.waiting.get()

    def arrive(self, positions, records=0, size=0):
        self.waiting.put_nowait(Fetch([None] * records, [0] * records, positions, size))

    async def commit(self, positions):
        if self.accepts:
            self.committed.append(positions)
        return self.accepts

    def begin_rebalance(self):
        pass


async def until_nothing_moves():
    """Nothing here waits for a clock or a socket, so some turns of the loop do all that can be done."""
    for _ in range(100):
        await asyncio.sleep(0)


def run(scenario):
    """What was committed. The scenario plays the agent."""

    async def main():
        member, failures, messages = ScriptedMember(), [], asyncio.Queue()
        consumer = FetchApp(Settings.model_construct(batch_size=10), member, failures.append).fetches
        consumer.callback = messages.put

        async def take(positions=None):
            if positions:
                member.arrive(positions)
            message = await messages.get()
            message.tracked = True
            return message

        reading = asyncio.create_task(consumer._keep_reading())
        await scenario(consumer, member, take)
        reading.cancel()
        assert not failures
        return member.committed

    return asyncio.run(main())


def test_a_commit_never_passes_a_fetch_that_is_not_acknowledged():
    async def scenario(consumer, member, take):
        first, second = await take({0: 10, 1: 5}), await take({0: 9000})
        consumer.ack(second)
        await consumer.commit()
        assert not member.committed
        consumer.ack(first)
        await consumer.commit()

    assert run(scenario) == [{0: 9000, 1: 5}]


def test_small_fetches_are_merged_until_the_batch_is_full_and_then_none_is_taken():
    async def scenario(consumer, member, take):
        for position in (5, 10, 15):
            member.arrive({0: position}, records=5)
        await until_nothing_moves()
        assert member.waiting.qsize() == 1
        merged = await take()
        assert len(merged.fetch.records) == 10
        consumer.ack(merged)
        assert len((await take()).fetch.records) == 5
        await consumer.commit()

    assert run(scenario) == [{0: 10}]


def test_nothing_more_is_taken_while_a_huge_record_is_on_its_way():
    async def scenario(consumer, member, take):
        member.arrive({0: 1}, records=1, size=5 * BATCH_BYTES)
        member.arrive({0: 2}, records=1)
        huge = await take()
        await until_nothing_moves()
        assert member.waiting.qsize() == 1
        consumer.ack(huge)
        consumer.ack(await take())
        await consumer.commit()

    assert run(scenario) == [{0: 2}]


def test_a_failed_commit_is_tried_again():
    async def scenario(consumer, member, take):
        consumer.ack(await take({0: 10}))
        for member.accepts in (False, True, True):
            await consumer.commit()

    assert run(scenario) == [{0: 10}]


def test_a_rebalance_waits_for_the_work_in_flight_and_commits_it():
    async def scenario(consumer, member, take):
        message = await take({0: 10})
        revoking = asyncio.create_task(consumer.on_partitions_revoked(set()))
        await until_nothing_moves()
        assert not revoking.done()
        consumer.ack(message)
        await revoking

    assert run(scenario) == [{0: 10}]


def test_offsets_of_partitions_that_were_lost_are_not_committed_later():
    async def scenario(consumer, member, take):
        consumer.ack(await take({0: 10}))
        member.accepts = False
        await consumer.on_partitions_revoked(set())
        member.accepts = True
        await consumer.commit()

    assert run(scenario) == []

"""The worker's group member by itself, in the test's own event loop."""

import asyncio
from contextlib import asynccontextmanager

from aiokafka import ConsumerRebalanceListener

from stream.settings import Settings
from stream.worker.health import Health
from stream.worker.metrics import Metrics
from stream.worker.records import empty_batch
from stream.worker.transport.member import GroupMember


def settings_of(rig, **settings):
    topics = {"input_topic": rig.input, "output_topic": rig.output, "dead_letter_topic": rig.dead}
    return Settings(brokers=rig.cluster.address, group_id=rig.group, **topics, **settings)


@asynccontextmanager
async def joined(settings):
    health = Health(settings.stall_timeout)
    member = GroupMember(settings, health, Metrics(health))

    class Listener(ConsumerRebalanceListener):
        def on_partitions_revoked(self, revoked):
            member.begin_rebalance()

        def on_partitions_assigned(self, assigned):
            member.end_rebalance(assigned)

    await member.start(lambda: asyncio.sleep(0))
    member.subscribe(Listener())
    try:
        yield member
    finally:
        await member.stop()


def first_record(settings):
    async def read():
        async with joined(settings) as member:
            while not (fetch := await member.next_fetch(empty_batch(100))).records:
                pass
            return fetch.records[0]

    return asyncio.run(read())

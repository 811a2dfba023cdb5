"""The worker's group member by itself, in the test's own event loop."""

from contextlib import asynccontextmanager

from aiokafka import ConsumerRebalanceListener

from stream.settings import Settings
from stream.worker.health import Health
from stream.worker.metrics import Metrics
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
            member.end_rebalance(frozenset(partition for _, partition in assigned))

    await member.start()
    member.subscribe(Listener())
    try:
        yield member
    finally:
        await member.stop()

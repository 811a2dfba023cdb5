"""The owner of fetching, rebalancing and committing: a Faust consumer whose messages are whole fetches."""

import asyncio
import logging
from collections.abc import Callable, Coroutine, Iterable
from typing import Any, cast

from aiokafka import ConsumerRebalanceListener, TopicPartition
from faust.types import TP, ConsumerMessage, Message

from stream.worker.pace import Pace
from stream.worker.records import BATCH_BYTES, Fetch, Positions
from stream.worker.transport import internals
from stream.worker.transport.member import GroupMember
from stream.worker.transport.protocol import Membership
from stream.worker.transport.transactions import TransactionalProducer

CHECK_SECONDS = 0.5
# Two batches are held: one being delivered, and one with the model. A larger one than this travels alone.
HUGE_BYTES = 4 * BATCH_BYTES


class FetchMessage(ConsumerMessage):
    """Faust routes a message by its partition, and any one of the fetch will do."""

    def __init__(self, fetch: Fetch, membership: Membership, generation: int) -> None:
        (topic, partition), position = next(iter(fetch.positions.items()))
        super().__init__(
            topic, partition, position.offset, 0.0, 0, None, None, b"", None, generation_id=generation
        )
        self.fetch = fetch
        self.membership = membership


class _Listener(ConsumerRebalanceListener):  # type: ignore[misc]
    def __init__(self, consumer: "FetchConsumer") -> None:
        self._consumer = consumer

    async def on_partitions_revoked(self, revoked: Iterable[TopicPartition]) -> None:
        await self._consumer.guarded(self._consumer.on_partitions_revoked({TP(*each) for each in revoked}))

    async def on_partitions_assigned(self, assigned: Iterable[TopicPartition]) -> None:
        await self._consumer.guarded(self._consumer.on_partitions_assigned({TP(*each) for each in assigned}))


class FetchConsumer(internals.ThreadlessConsumer):
    """Faust's rebalance drops queued events and recovers tables; this one ends its delivery and commits."""

    logger = logging.getLogger("faust")

    def __init__(
        self,
        *args: Any,
        member: GroupMember,
        pace: Pace,
        fail: Callable[[BaseException], None],
        **kwargs: Any,
    ) -> None:
        super().__init__(*args, **kwargs)
        self._member = member
        self._pace = pace
        self._fail = fail
        self._is_stopping = False
        # A new object for each assignment. A fetch is delivered only under the one in which it was read.
        self._membership: Membership | None = None
        self._with_agent: FetchMessage | None = None
        self._agent_is_free = asyncio.Event()
        self._delivered = asyncio.Event()
        self._delivered.set()
        self._uncommitted: Positions = {}
        self._committing = asyncio.Lock()

    async def on_start(self) -> None:
        await self._member.start(self._pace.next_request)

    async def on_stop(self) -> None:
        await self.leave()

    async def subscribe(self, topics: Iterable[str]) -> None:
        self._member.subscribe(_Listener(self))
        self.add_future(self.guarded(self._keep_reading()))
        self.add_future(self.guarded(self._keep_checking()))

    def assignment(self) -> set[TP]:
        """Faust pauses and checks the partitions named here, and has to do neither."""
        return set()

    async def guarded(self, work: Coroutine[Any, Any, object]) -> None:
        """Faust and aiokafka would log a failure and go on, or idle. Here it ends the worker."""
        try:
            await work
        except Exception as error:
            self._fail(error)

    async def on_partitions_revoked(self, revoked: set[TP]) -> None:
        self._member.begin_rebalance()
        await self._settle()
        # After a failed commit, the partitions' next owners read those records again.
        self._uncommitted.clear()

    async def on_partitions_assigned(self, assigned: set[TP], generation_id: int = 0) -> None:
        membership = self._member.end_rebalance(assigned)
        self._membership = None if self._is_stopping else membership
        await self.route_to_agent(assigned)

    def begin_delivery(self, message: Message, model_seconds: float) -> bool:
        """The agent can take another fetch. False if this one is no longer the worker's to deliver."""
        message = cast(FetchMessage, message)
        self._pace.end_batch(message.fetch, model_seconds)
        self._agent_is_free.set()
        if message.membership is not self._membership:
            return False
        self._delivered.clear()
        return True

    def ack(self, message: Message) -> bool:
        """The fetch's offsets go into the next commit."""
        self._uncommitted |= cast(FetchMessage, message).fetch.positions
        self._delivered.set()
        return True

    async def commit(self, topics: object = None, start_new_transaction: bool = True) -> bool:
        """Faust calls this at its commit interval."""
        if not self._is_stopping:
            await self.guarded(self._commit_acknowledged())
        return True

    async def commit_transaction(self, message: Message, producer: TransactionalProducer) -> None:
        """In the place of `ack`."""
        message = cast(FetchMessage, message)
        await self._member.commit_transaction(message.fetch.positions, message.membership, producer)
        self._delivered.set()

    def start_over(self) -> None:
        """In the place of `ack`: deliver nothing more until the group has said where to read."""
        self._membership = None
        self._member.rejoin()
        self._delivered.set()

    async def drain(self) -> None:
        self._is_stopping = True
        await self._settle()

    def abandon(self) -> None:
        """After a failure: deliver nothing more, and wait for no delivery."""
        self._is_stopping = True
        self._membership = None
        self._delivered.set()

    async def leave(self) -> None:
        """It spares the other workers the session timeout."""
        await self._member.stop()

    async def _settle(self) -> None:
        """Begin no more deliveries, wait for the one that is under way, and commit."""
        self._membership = None
        await self._delivered.wait()
        await self._commit_acknowledged()

    async def _commit_acknowledged(self) -> None:
        async with self._committing:
            positions = self._uncommitted.copy()
            # Faust forgets a position whether or not its commit succeeded.
            if positions and await self._member.commit(positions):
                self._uncommitted = {
                    partition: position
                    for partition, position in self._uncommitted.items()
                    if position is not positions.get(partition)
                }

    async def _keep_reading(self) -> None:
        """Records are taken only when the agent is free, so a backlog stays with the brokers."""
        while not self._is_stopping:
            fetch = await self._member.next_fetch(await self._pace.next_batch())
            self._pace.begin_batch(fetch)
            if self._membership is None:
                continue
            self._agent_is_free.clear()
            self._with_agent = FetchMessage(fetch, self._membership, self.faust_generation)
            await self.callback(self._with_agent)
            await self._agent_is_free.wait()
            self._with_agent = None
            if fetch.value_bytes > HUGE_BYTES:
                await self._delivered.wait()

    async def _keep_checking(self) -> None:
        while not self._is_stopping:
            self._member.report_silence()
            is_waiting = self._with_agent is not None and not internals.has_reached_agent(self._with_agent)
            self._member.health.observe("the agent to take a fetch", is_waiting)
            await asyncio.sleep(CHECK_SECONDS)

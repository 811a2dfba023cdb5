"""A Faust consumer whose messages are whole fetches, and which commits only what was acknowledged."""

import asyncio
import logging
from collections import deque
from collections.abc import Callable, Coroutine, Iterable
from typing import Any

from aiokafka import ConsumerRebalanceListener, TopicPartition
from faust.types import TP, ConsumerMessage, Message

from stream.kafka.topics import PARTITIONS_PER_TOPIC
from stream.worker.records import BATCH_BYTES, Fetch, empty_batch
from stream.worker.transport.internals import ThreadlessConsumer
from stream.worker.transport.member import GroupMember

# While the model is busy, the fetch that waits for it is topped up this often; more requests would take its
# CPU. aiokafka's work for a request grows with the number of partitions, so the pause does too.
TOP_UP_SECONDS = 0.008
TOP_UP_SECONDS_PER_PARTITION = 0.00005
CHECK_SECONDS = 0.5
# Three batches fit: one being delivered, one with the model, one waiting. A huge record travels alone.
HELD_BYTES = 4 * BATCH_BYTES


class FetchMessage(ConsumerMessage):
    """Faust routes a message by its partition, and any one of the fetch will do."""

    def __init__(self, topic: str, fetch: Fetch, generation: int) -> None:
        number, position = next(iter(fetch.positions.items()))
        partition = number % PARTITIONS_PER_TOPIC
        super().__init__(topic, partition, position, 0.0, 0, None, None, b"", None, generation_id=generation)
        self.fetch = fetch


class _Listener(ConsumerRebalanceListener):  # type: ignore[misc]
    def __init__(self, consumer: "FetchConsumer") -> None:
        self._consumer = consumer

    async def on_partitions_revoked(self, revoked: Iterable[TopicPartition]) -> None:
        await self._consumer.guarded(self._consumer.on_partitions_revoked({TP(*each) for each in revoked}))

    async def on_partitions_assigned(self, assigned: Iterable[TopicPartition]) -> None:
        await self._consumer.guarded(self._consumer.on_partitions_assigned({TP(*each) for each in assigned}))


class FetchConsumer(ThreadlessConsumer):
    """Faust's rebalance drops queued events and recovers tables; this one finishes its work and commits."""

    logger = logging.getLogger("faust")

    def __init__(
        self,
        *args: Any,
        member: GroupMember,
        batch_size: int,
        fail: Callable[[BaseException], None],
        **kwargs: Any,
    ) -> None:
        super().__init__(*args, **kwargs)
        self._empty_batch = empty_batch(batch_size)
        self._member = member
        self._inputs = member.inputs
        self._fail = fail
        self._in_flight: deque[FetchMessage] = deque()
        self._acknowledged = asyncio.Event()
        self._settled = asyncio.Event()
        self._settled.set()
        self._is_reading = True
        self._uncommitted: dict[int, int] = {}
        self._committing = asyncio.Lock()

    async def on_start(self) -> None:
        await self._member.start()
        self._member.pace_requests(
            lambda partitions: max(TOP_UP_SECONDS, partitions * TOP_UP_SECONDS_PER_PARTITION)
        )

    async def on_stop(self) -> None:
        await self._member.stop()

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
        await self._settled.wait()
        await self._commit_acknowledged()
        # After a failed commit, the partitions' next owners read those records again.
        self._uncommitted.clear()

    async def on_partitions_assigned(self, assigned: set[TP], generation_id: int = 0) -> None:
        self._member.end_rebalance(frozenset(self._inputs.number(*each) for each in assigned))
        await self.app.topics.on_partitions_assigned(assigned)
        self.app.flow_control.resume()

    def ack(self, message: Message) -> bool:
        """Positions advance over an unbroken run of acknowledged fetches, whatever gaps offsets have."""
        message.acked = True
        while self._in_flight and self._in_flight[0].acked:
            self._uncommitted |= self._in_flight.popleft().fetch.positions
        self._acknowledged.set()
        if not self._in_flight:
            self._settled.set()
        return True

    async def commit(self, topics: object = None, start_new_transaction: bool = True) -> bool:
        """Faust calls this at its commit interval."""
        if self._is_reading:
            await self.guarded(self._commit_acknowledged())
        return True

    async def drain(self) -> None:
        """Take no more records, wait for those taken, and commit."""
        self._is_reading = False
        await self._settled.wait()
        await self._commit_acknowledged()

    def abandon(self) -> None:
        """After a failure: take no more records, and wait for none."""
        self._is_reading = False
        self._in_flight.clear()
        self._settled.set()

    async def _commit_acknowledged(self) -> None:
        async with self._committing:
            positions = self._uncommitted.copy()
            # Faust forgets a position whether or not its commit succeeded.
            if positions and await self._member.commit(positions):
                self._uncommitted = {
                    number: position
                    for number, position in self._uncommitted.items()
                    if position is not positions.get(number)
                }

    async def _keep_reading(self) -> None:
        """At most one fetch waits for the agent, and it grows while it waits.

        So a batch holds all that came while the model was busy, and a backlog stays with the brokers.
        """
        while True:
            waiting = self._waiting_fetch()
            room = self._empty_batch.after(waiting) if waiting else self._empty_batch
            if not room.is_left or sum(each.fetch.value_bytes for each in self._in_flight) > HELD_BYTES:
                self._acknowledged.clear()
                await self._acknowledged.wait()
                continue
            fetch = await self._member.next_fetch(room)
            if not self._is_reading:
                return
            if waiting := self._waiting_fetch():
                waiting.extend(fetch)
            else:
                topic, _ = self._inputs.locate(next(iter(fetch.positions)))
                self._in_flight.append(FetchMessage(topic, fetch, self.app.consumer_generation_id))
                self._settled.clear()
                await self.callback(self._in_flight[-1])

    def _waiting_fetch(self) -> Fetch | None:
        # Faust's stream marks a message as tracked when it takes it for the agent.
        return self._in_flight[-1].fetch if self._in_flight and not self._in_flight[-1].tracked else None

    async def _keep_checking(self) -> None:
        while self._is_reading:
            self._member.report_silence()
            self._member.health.observe(
                "the agent to take a fetch", bool(self._in_flight) and not self._in_flight[0].tracked
            )
            await asyncio.sleep(CHECK_SECONDS)

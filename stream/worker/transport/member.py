"""One member of the consumer group: aiokafka's consumer, giving whole fetches."""

import logging
from collections.abc import Awaitable, Callable, Iterable
from typing import Any

from aiokafka import AIOKafkaConsumer, TopicPartition, errors
from aiokafka.coordinator.assignors.roundrobin import RoundRobinPartitionAssignor

from stream.errors import WorkerError
from stream.kafka.security import aiokafka_options
from stream.kafka.topics import Inputs
from stream.settings import Settings
from stream.worker.health import Health
from stream.worker.metrics import Metrics
from stream.worker.records import Fetch, Position, Positions, Room
from stream.worker.transport import internals, protocol, reading
from stream.worker.transport.lineage import Lineage
from stream.worker.transport.protocol import Membership, Offsets
from stream.worker.transport.transactions import TransactionalProducer

log = logging.getLogger(__name__)

# How soon a position that moved with no record, as over a transaction's marker, is noticed.
POLL_MILLISECONDS = 500
# Each broker has one response of this size waiting at most, whatever the backlog.
RESPONSE_BYTES = 4 * 1024 * 1024
# Members learn of a rebalance from a heartbeat, and then have only ATN_REBALANCE_TIMEOUT to join it.
HEARTBEAT_MILLISECONDS = 250
# A request to join is answered only after the others have joined, or have had their time.
JOIN_MARGIN_SECONDS = 5
# Longer than any stall may last.
NEVER_SECONDS = 24 * 3600

JOINING = "the group to assign partitions"
FETCHING = "the leader of an input partition"
COMMITTING = "the group to accept a commit"


class GroupMember:
    def __init__(self, settings: Settings, health: Health, metrics: Metrics) -> None:
        self.health = health
        self._settings = settings
        self._metrics = metrics
        self._reported: dict[TopicPartition, int] = {}
        self._oldest_answer: tuple[int, TopicPartition] | None = None
        self._rebalance_seconds = max(settings.session_timeout, settings.rebalance_timeout)
        self._consumer = AIOKafkaConsumer(
            **aiokafka_options(settings),
            client_id="atn-worker",
            group_id=settings.group_id,
            group_instance_id=settings.group_instance_id,
            client_rack=settings.rack,
            enable_auto_commit=False,
            # Faust reads uncommitted records, so it would forward those of aborted transactions.
            isolation_level="read_committed",
            # Faust's own assignor can leave some workers idle while others have several partitions.
            partition_assignment_strategy=[RoundRobinPartitionAssignor],
            # A reset is an error here, so that `_next_reader` can report it.
            auto_offset_reset="none",
            fetch_max_bytes=RESPONSE_BYTES,
            metadata_max_age_ms=protocol.METADATA_MILLISECONDS,
            session_timeout_ms=int(settings.session_timeout * 1000),
            # All stand still for this long when a worker joins in the place of one that has crashed.
            rebalance_timeout_ms=int(settings.rebalance_timeout * 1000),
            heartbeat_interval_ms=HEARTBEAT_MILLISECONDS,
            request_timeout_ms=int(
                1000 * max(self._rebalance_seconds + JOIN_MARGIN_SECONDS, settings.request_timeout)
            ),
            # A stalled worker exits. Until then it keeps its partitions, and reports their lag.
            max_poll_interval_ms=NEVER_SECONDS * 1000,
        )
        self._internals = internals.ConsumerInternals(self._consumer)
        self._lineage = Lineage(self._internals, settings, metrics.offset_resets.inc)

    async def start(self, next_request: Callable[[], Awaitable[None]]) -> None:
        """Each request for records waits for `next_request`."""
        protocol.register_errors()
        internals.forbid_topic_creation()
        reading.install(self._settings.max_record_bytes)
        self.begin_rebalance()
        await self._consumer.start()
        # After 0.1 s aiokafka would fetch more while a response is unread: up to 1 MB for each partition.
        self._internals.hold_fetch_requests(next_request, while_unread_seconds=NEVER_SECONDS)

    async def stop(self) -> None:
        await self._consumer.stop()

    def subscribe(self, listener: Any) -> None:
        self._consumer.subscribe(self._settings.input_topics, listener=listener)

    def rejoin(self) -> None:
        """Its partitions are then read from their committed offsets."""
        self._internals.rejoin()

    def begin_rebalance(self) -> None:
        # Given up at once, so that no two workers report the lag of one partition.
        self.health.partitions = frozenset()
        self.health.begin_wait(JOINING, extra_seconds=self._rebalance_seconds)

    def end_rebalance(self, assigned: Iterable[tuple[str, int]]) -> Membership:
        partitions, inputs = sorted(assigned), Inputs(self._settings.input_topics)
        self._reported.clear()
        self.health.partitions = frozenset(inputs.number(*each) for each in partitions)
        self.health.has_started = True
        self.health.end_wait(JOINING)
        if not partitions:
            self.health.end_wait(COMMITTING)
        self._metrics.rebalances.inc()
        names = [f"{topic}/{number}" if len(inputs.topics) > 1 else number for topic, number in partitions]
        log.info("Assigned %d partitions", len(partitions), extra={"partitions": names})
        return Membership(*self._internals.generation_and_id, self._settings.group_instance_id)

    async def next_fetch(self, room: Room) -> Fetch:
        """Wait until there is something to forward or to commit.

        It polls even with no partitions. It never yields to the event loop while it holds a record, so a
        rebalance cannot begin between a record's being taken and its caller's having it.
        """
        fetch = Fetch()
        while not fetch.positions:
            timeout = POLL_MILLISECONDS
            while room.after(fetch).is_left and (found := await self._next_reader(timeout)):
                partition, reader = found
                reader.read_into(fetch, self._lineage.mark(partition).topic_id or "", room)
                self._internals.advance(partition, reader.next_fetch_offset)
                self._lineage.advance(partition, reader.epoch)
                # After a step back, records can lead to the very position that was last reported.
                self._reported.pop(partition, None)
                timeout = 0
            fetch.positions = self._moved_positions()
        fetch.has_more = not room.after(fetch).is_left or self._internals.is_behind()
        return fetch

    async def commit(self, positions: Positions) -> bool:
        """False if the group has moved on without this member. aiokafka retries what can be retried."""
        try:
            await self._await_commit(self._consumer.commit(self._offsets(positions)))
        except errors.CommitFailedError:
            log.warning("A commit came after the group had rebalanced, so some posts may be sent twice")
            self._metrics.commit_failures.inc()
            return False
        return True

    async def commit_transaction(
        self, positions: Positions, membership: Membership, producer: TransactionalProducer
    ) -> None:
        await self._await_commit(producer.commit(self._offsets(positions), membership))

    def report_silence(self) -> None:
        """aiokafka retries for ever, and an empty poll looks the same whether or not a broker answered."""
        self._internals.raise_if_broken()
        self.health.observe("the group's coordinator", not self._internals.has_coordinator)
        for topic in self._settings.input_topics:
            self.health.observe(
                f"the topic {topic!r} to exist", not self._consumer.partitions_for_topic(topic)
            )

        # The wait goes on for as long as the same answer stays the oldest.
        oldest = min(self._internals.last_answers(), default=None) if self.health.partitions else None
        if oldest != self._oldest_answer:
            self.health.end_wait(FETCHING)
        self.health.observe(FETCHING, oldest is not None)
        self._oldest_answer = oldest

    async def _await_commit(self, committing: Awaitable[None]) -> None:
        # The wait outlasts a failure: a worker whose every commit fails is making no progress.
        self.health.begin_wait(COMMITTING, extra_seconds=self._rebalance_seconds)
        try:
            await committing
        except (errors.UnknownError, errors.InvalidCommitOffsetSizeError) as error:
            raise WorkerError(
                f"the brokers refused a commit of the group {self._settings.group_id!r} with "
                f"{type(error).__name__}; their log has the cause"
            ) from None
        self.health.end_wait(COMMITTING)

    def _offsets(self, positions: Positions) -> Offsets:
        output = self._settings.output_topic
        return {each: (offset, mark.metadata(offset, output)) for each, (offset, mark) in positions.items()}

    async def _next_reader(self, timeout: int) -> tuple[TopicPartition, reading.PartitionReader] | None:
        """A partition that has records waiting. The same one comes again until they are all read."""
        while True:
            try:
                # Unlike the private method that Faust calls, this raises the coordinator's fatal errors.
                waiting = await self._consumer.getmany(timeout_ms=timeout, max_records=1)
                return next(((partition, reader) for partition, [reader] in waiting.items()), None)
            except errors.NoOffsetForPartitionError as error:
                self._lineage.read_from_start(error.args[0])
            except errors.OffsetOutOfRangeError as error:
                [(partition, offset)] = error.args[0].items()
                log.warning(
                    "The offset to read next is not in its partition, which is now read from its start. "
                    "Most likely retention deleted posts before they were read",
                    extra={"topic": partition.topic, "partition": partition.partition, "offset": offset},
                )
                self._metrics.offset_resets.inc()
                self._lineage.read_from_start(partition)

    def _moved_positions(self) -> Positions:
        positions = self._internals.positions() if self.health.partitions else {}
        moved = {each: offset for each, offset in positions.items() if offset != self._reported.get(each)}
        self._reported |= moved
        return {each: Position(offset, self._lineage.mark(each)) for each, offset in moved.items()}

"""One member of the consumer group: aiokafka's consumer, giving whole fetches."""

import logging
from collections.abc import Callable
from typing import Any

from aiokafka import AIOKafkaConsumer, TopicPartition, errors
from aiokafka.coordinator.assignors.roundrobin import RoundRobinPartitionAssignor

from stream.errors import WorkerError
from stream.kafka.security import aiokafka_options
from stream.kafka.topics import Inputs
from stream.settings import Settings
from stream.worker.cadence import Cadence
from stream.worker.health import Health
from stream.worker.metrics import Metrics
from stream.worker.records import Fetch, Room
from stream.worker.transport import internals, pacing, protocol, reading
from stream.worker.transport.lineage import Lineage, Position

log = logging.getLogger(__name__)

# How soon a position that moved with no record, as over a transaction's marker, is noticed.
POLL_MILLISECONDS = 500
# How soon added partitions are noticed. aiokafka's default is five minutes.
METADATA_MILLISECONDS = 5000
# Each broker has one response of this size waiting at most, whatever the backlog.
RESPONSE_BYTES = 4 * 1024 * 1024
# Members learn of a rebalance from a heartbeat, and those that know stand still until all do.
HEARTBEATS_PER_SESSION = 30
# A request to join is answered only after the others have joined, or have had their session timeout.
JOIN_MARGIN_SECONDS = 5
# Longer than any stall may last.
NEVER_SECONDS = 24 * 3600

JOINING = "the group to assign partitions"
FETCHING = "the leader of an input partition"
COMMITTING = "the group to accept a commit"


class GroupMember:
    def __init__(
        self, settings: Settings, health: Health, metrics: Metrics, cadence: Cadence | None = None
    ) -> None:
        self._settings = settings
        self._cadence = cadence
        self.inputs = Inputs(settings.input_topics)
        self.health = health
        self._metrics = metrics
        self._positions: dict[int, int] = {}
        self._oldest_answer: tuple[int, TopicPartition] | None = None
        session = int(settings.session_timeout * 1000)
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
            metadata_max_age_ms=METADATA_MILLISECONDS,
            session_timeout_ms=session,
            rebalance_timeout_ms=session,
            heartbeat_interval_ms=session // HEARTBEATS_PER_SESSION,
            request_timeout_ms=max(
                session + JOIN_MARGIN_SECONDS * 1000, int(settings.request_timeout * 1000)
            ),
            # A stalled worker exits. Until then it keeps its partitions, and reports their lag.
            max_poll_interval_ms=NEVER_SECONDS * 1000,
        )
        self._internals = internals.ConsumerInternals(self._consumer)
        self._lineage = Lineage(self._internals, self.inputs.topics, metrics.offset_resets.inc)

    async def start(self) -> None:
        protocol.register_errors()
        internals.forbid_topic_creation()
        reading.install(self._settings.max_record_bytes)
        self.begin_rebalance()
        await self._consumer.start()
        # After 0.1 s aiokafka would fetch more while a response is unread: up to 1 MB for each partition.
        self._internals.delay_prefetching(NEVER_SECONDS)

    def pace_requests(self, pause_for: Callable[[int], float]) -> None:
        pacing.pace(self._internals.fetcher, pause_for, self._cadence)

    async def stop(self) -> None:
        await self._consumer.stop()

    def subscribe(self, listener: Any) -> None:
        self._consumer.subscribe(self.inputs.topics, listener=listener)

    def begin_rebalance(self) -> None:
        # Given up at once, so that no two workers report the lag of one partition.
        self.health.partitions = frozenset()
        self.health.begin_wait(JOINING, extra_seconds=self._settings.session_timeout)

    def end_rebalance(self, partitions: frozenset[int]) -> None:
        self._positions.clear()
        self.health.partitions = partitions
        self.health.has_joined = True
        self.health.end_wait(JOINING)
        if not partitions:
            self.health.end_wait(COMMITTING)
        self._metrics.rebalances.inc()
        places = map(self.inputs.locate, sorted(partitions))
        names = [f"{topic}/{number}" if len(self.inputs.topics) > 1 else number for topic, number in places]
        log.info("Assigned %d partitions", len(partitions), extra={"partitions": names})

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
                reader.read_into(fetch, self.inputs.number(*partition), room)
                self._internals.states()[partition].consumed_to(reader.next_fetch_offset)
                self._lineage.advance(partition, reader.epoch)
                # After a step back, records can lead to the very position that was last reported.
                self._positions.pop(self.inputs.number(*partition), None)
                timeout = 0
            fetch.positions = self._moved_positions()
        return fetch

    async def commit(self, positions: dict[int, int]) -> bool:
        """False if the group has moved on without this member. aiokafka retries what can be retried."""
        offsets = {
            TopicPartition(*self.inputs.locate(number)): (
                int(offset),
                offset.metadata if isinstance(offset, Position) else "",
            )
            for number, offset in positions.items()
        }
        # The wait outlasts a failure: a worker whose every commit fails is making no progress.
        self.health.begin_wait(COMMITTING, extra_seconds=self._settings.session_timeout)
        try:
            await self._consumer.commit(offsets)
        except errors.CommitFailedError:
            log.warning("A commit came after the group had rebalanced, so some posts may be sent twice")
            self._metrics.commit_failures.inc()
            return False
        except (errors.UnknownError, errors.InvalidCommitOffsetSizeError) as error:
            raise WorkerError(
                f"the brokers refused a commit of the group {self._settings.group_id!r} with "
                f"{type(error).__name__}; their log has the cause"
            ) from None
        self.health.end_wait(COMMITTING)
        return True

    def report_silence(self) -> None:
        """aiokafka retries for ever, and an empty poll looks the same whether or not a broker answered."""
        consumer = self._internals
        consumer.raise_if_broken()
        self.health.observe("the group's coordinator", not consumer.has_coordinator)
        for topic in self.inputs.topics:
            is_missing = not consumer.client.cluster.partitions_for_topic(topic)
            self.health.observe(f"the topic {topic!r} to exist", is_missing)

        # A broker is not asked again while its last response is unread.
        unread = set(map(consumer.source_of, consumer.unread()))
        answers = [
            (state.timestamp or 0, partition)
            for partition, state in self._states()
            if consumer.source_of(partition) not in unread
        ]
        # The wait goes on for as long as the same answer stays the oldest.
        oldest = min(answers, default=None)
        if oldest != self._oldest_answer:
            self.health.end_wait(FETCHING)
        self.health.observe(FETCHING, oldest is not None)
        self._oldest_answer = oldest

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

    def _moved_positions(self) -> dict[int, int]:
        moved: dict[int, int] = {}
        for partition, state in self._states():
            number = self.inputs.number(*partition)
            if (
                state.has_valid_position
                and state.position != self._positions.get(number)
                # aiokafka steps over a record that it could not fetch, and raises the error only later.
                and not self._internals.has_error_waiting(partition)
            ):
                moved[number] = self._lineage.position(partition, state.position)
        self._positions |= moved
        return moved

    def _states(self) -> list[tuple[TopicPartition, Any]]:
        return list(self._internals.states().items()) if self.health.partitions else []

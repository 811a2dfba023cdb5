"""One member of the consumer group: aiokafka's consumer, giving whole fetches."""

import logging
from collections.abc import Callable
from typing import Any

from aiokafka import AIOKafkaConsumer, TopicPartition, errors
from aiokafka.consumer.fetcher import FetchError, OffsetResetStrategy
from aiokafka.coordinator.assignors.roundrobin import RoundRobinPartitionAssignor

from stream.errors import WorkerError
from stream.kafka.security import aiokafka_options
from stream.settings import Settings
from stream.worker.health import Health
from stream.worker.metrics import Metrics
from stream.worker.records import Fetch, Room
from stream.worker.transport import pacing, reading

log = logging.getLogger(__name__)

# How soon a position that moved with no record, as over a transaction's marker, is noticed.
POLL_MILLISECONDS = 500
# How soon added partitions are noticed. aiokafka's default is five minutes.
METADATA_MILLISECONDS = 5000
# Each broker has one response of this size waiting at most, whatever the backlog.
RESPONSE_BYTES = 4 * 1024 * 1024
# Records can be of any size once decompressed, so a batch is taken in steps that grow as it proves small.
FIRST_STEP_RECORDS = 16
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
    def __init__(self, settings: Settings, health: Health, metrics: Metrics) -> None:
        self._settings = settings
        self._topic = settings.input_topic
        self.health = health
        self._metrics = metrics
        self._positions: dict[int, int] = {}
        self._oldest_answer: tuple[int, TopicPartition] | None = None
        session = int(settings.session_timeout * 1000)
        self._consumer = AIOKafkaConsumer(
            **aiokafka_options(settings),
            client_id="atn-worker",
            group_id=settings.group_id,
            enable_auto_commit=False,
            # Faust reads uncommitted records, so it would forward those of aborted transactions.
            isolation_level="read_committed",
            # Faust's own assignor can leave some workers idle while others have several partitions.
            partition_assignment_strategy=[RoundRobinPartitionAssignor],
            # A reset is an error here, so that `_take` can report it.
            auto_offset_reset="none",
            fetch_max_bytes=RESPONSE_BYTES,
            metadata_max_age_ms=METADATA_MILLISECONDS,
            session_timeout_ms=session,
            rebalance_timeout_ms=session,
            heartbeat_interval_ms=session // HEARTBEATS_PER_SESSION,
            request_timeout_ms=session + JOIN_MARGIN_SECONDS * 1000,
            # A stalled worker exits. Until then it keeps its partitions, and reports their lag.
            max_poll_interval_ms=NEVER_SECONDS * 1000,
        )

    async def start(self) -> None:
        reading.install()
        self.begin_rebalance()
        await self._consumer.start()
        # After 0.1 s aiokafka would fetch more while a response is unread: up to 1 MB for each partition.
        self._consumer._fetcher._prefetch_backoff = NEVER_SECONDS

    def pace_requests(self, pause_for: Callable[[int], float]) -> None:
        pacing.pace(self._consumer._fetcher, pause_for)

    async def stop(self) -> None:
        await self._consumer.stop()

    def subscribe(self, listener: Any) -> None:
        self._consumer.subscribe([self._topic], listener=listener)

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
        log.info("Assigned %d partitions", len(partitions), extra={"partitions": sorted(partitions)})

    async def next_fetch(self, room: Room) -> Fetch:
        """Wait until there is something to forward or to commit.

        It polls even with no partitions. It never yields to the event loop while it holds a record, so a
        rebalance cannot begin between a record's being taken and its caller's having it.
        """
        fetch = Fetch()
        while not fetch.positions:
            step, timeout = FIRST_STEP_RECORDS, POLL_MILLISECONDS
            while (left := room.after(fetch)).is_left:
                taken = await self._take(min(step, left.records), timeout)
                if not taken:
                    break
                for (_, partition), records in taken.items():
                    fetch.records += records
                    fetch.partitions += [partition] * len(records)
                    fetch.value_bytes += sum([len(record.value or b"") for record in records])
                count = len(fetch.records)
                likely_to_fit = count * room.after(fetch).value_bytes // (fetch.value_bytes + 1)
                step, timeout = min(count, likely_to_fit) + 1, 0
            fetch.positions = self._moved_positions()
        return fetch

    async def commit(self, positions: dict[int, int]) -> bool:
        """False if the group has moved on without this member. aiokafka retries what can be retried."""
        offsets = {TopicPartition(self._topic, partition): offset for partition, offset in positions.items()}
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
        consumer = self._consumer
        consumer._coordinator.check_errors()
        if consumer._fetcher.error_future.done():
            raise consumer._fetcher.error_future.exception() or errors.ConsumerStoppedError()
        cluster = consumer._client.cluster
        self.health.observe("the group's coordinator", consumer._coordinator.coordinator_id is None)
        self.health.observe(
            f"the topic {self._topic!r} to exist", not cluster.partitions_for_topic(self._topic)
        )

        # A broker is not asked again while its last response is unread.
        unread = {cluster.leader_for_partition(partition) for partition in consumer._fetcher._records}
        answers = [
            (state.timestamp or 0, partition)
            for partition, state in self._states()
            if cluster.leader_for_partition(partition) not in unread
        ]
        # The wait goes on for as long as the same answer stays the oldest.
        oldest = min(answers, default=None)
        if oldest != self._oldest_answer:
            self.health.end_wait(FETCHING)
        self.health.observe(FETCHING, oldest is not None)
        self._oldest_answer = oldest

    async def _take(self, limit: int, timeout: int) -> dict[TopicPartition, list[Any]]:
        while True:
            try:
                # Unlike the private method that Faust calls, this raises the coordinator's fatal errors.
                taken: dict[TopicPartition, list[Any]] = await self._consumer.getmany(
                    timeout_ms=timeout, max_records=limit
                )
                return taken
            except errors.NoOffsetForPartitionError as error:
                self._read_from_start(error.args[0])
            except errors.OffsetOutOfRangeError as error:
                [(partition, offset)] = error.args[0].items()
                log.warning(
                    "The offset to read next is not in its partition, which is now read from its start. "
                    "Either retention deleted posts before they were read, or the topic was made again",
                    extra={"partition": partition.partition, "offset": offset},
                )
                self._metrics.offset_resets.inc()
                self._read_from_start(partition)

    def _read_from_start(self, partition: TopicPartition) -> None:
        # The public `seek_to_beginning` would wait for the broker, one partition after another.
        if state := dict(self._states()).get(partition):
            state.await_reset(OffsetResetStrategy.EARLIEST)

    def _moved_positions(self) -> dict[int, int]:
        waiting = self._consumer._fetcher._records
        moved = {
            partition.partition: state.position
            for partition, state in self._states()
            if state.has_valid_position
            and state.position != self._positions.get(partition.partition)
            # aiokafka steps over a record that it could not fetch, and raises the error only later.
            and not isinstance(waiting.get(partition), FetchError)
        }
        self._positions |= moved
        return moved

    def _states(self) -> list[tuple[TopicPartition, Any]]:
        if not self.health.partitions:
            return []
        return list(self._consumer._subscription.subscription.assignment._tp_state.items())

"""Fetches record batches as the brokers hold them, in no group.

librdkafka would unpack each batch whole, and a megabyte on the wire can hold gigabytes.
"""

import asyncio
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from aiokafka import errors
from aiokafka.conn import AIOKafkaConnection, create_conn
from aiokafka.protocol.fetch import FetchRequest

from stream.errors import BrokerError
from stream.kafka.client import Client
from stream.kafka.connection import ConnectionSettings
from stream.kafka.security import aiokafka_options

# Of one response. A broker sends its first batch whole, whatever the limit.
RESPONSE_BYTES = 1024 * 1024
RETRY_SECONDS = 0.2

Address = tuple[str, int]


class Packed(NamedTuple):
    """Record batches of one partition. The last may be cut short."""

    data: bytes
    aborted: list[tuple[int, int]]
    """Transactions, as their producer and first offset."""


class OutOfRange(BrokerError):
    """The partition does not hold the offset, or no longer."""


class Fetcher:
    """`client` finds the leaders. Use it from one thread at a time, and from none that runs an event loop."""

    def __init__(
        self, settings: ConnectionSettings, client: Client[Any], topic: str, *, committed_only: bool
    ) -> None:
        self._client = client
        self._topic = topic
        self._isolation_level = int(committed_only)
        self._options = aiokafka_options(settings)
        del self._options["bootstrap_servers"], self._options["connections_max_idle_ms"]
        self._runner = asyncio.Runner(loop_factory=asyncio.new_event_loop)
        self._leaders: dict[int, Address] = {}
        self._errors: dict[int, str] = {}
        self._connections: dict[Address, AIOKafkaConnection] = {}

    def fetch(
        self, positions: Mapping[int, int], size: int, seconds: float
    ) -> Iterator[tuple[int, Packed | BrokerError]]:
        """Each partition with about `size` bytes from its position on, or with why they did not come."""
        deadline = time.monotonic() + seconds
        unread = dict(positions)
        self._errors.clear()
        while unread and (remaining := deadline - time.monotonic()) > 0:
            if not unread.keys() <= self._leaders.keys():
                self._find_leaders()
            answers = self._runner.run(self._ask_leaders(unread, size, remaining))
            for partition, answer in answers.items():
                del unread[partition]
                yield partition, answer
            if not answers:
                self._leaders.clear()
                time.sleep(RETRY_SECONDS)
        for partition in unread:
            cause = self._errors.pop(partition, "no answer from its leader")
            yield partition, BrokerError(f"cannot read {self._name(partition)}: {cause}")

    def close(self) -> None:
        async def hang_up() -> None:
            for connection in self._connections.values():
                connection.close()

        self._runner.run(hang_up())
        self._runner.close()

    def _find_leaders(self) -> None:
        cluster = self._client.metadata(self._topic)
        self._leaders = {
            number: (str(leader.host), leader.port)
            for number, partition in cluster.topics[self._topic].partitions.items()
            if (leader := cluster.brokers.get(partition.leader))
        }

    async def _ask_leaders(
        self, positions: Mapping[int, int], size: int, seconds: float
    ) -> dict[int, Packed | BrokerError]:
        by_leader = defaultdict(list)
        for partition in positions.keys() & self._leaders.keys():
            by_leader[self._leaders[partition]].append((partition, positions[partition], size))
        responses = await asyncio.gather(*(self._ask(*each, seconds) for each in by_leader.items()))
        answers: dict[int, Packed | BrokerError] = {}
        for response in responses:
            # A broker leaves out what does not fit beside another partition's batch.
            is_crowded = any(data for *_, data in response)
            for partition, code, *details, data in response:
                if code:
                    if failure := self._failure(partition, positions[partition], code):
                        answers[partition] = failure
                elif data or not is_crowded:
                    # Its place among the details depends on the version of the response.
                    aborted = next((each for each in details if isinstance(each, list)), [])
                    answers[partition] = Packed(data or b"", aborted)
        return answers

    async def _ask(self, leader: Address, wanted: list[tuple[int, int, int]], seconds: float) -> list[Any]:
        request = FetchRequest(0, 0, RESPONSE_BYTES, self._isolation_level, [(self._topic, wanted)])
        try:
            async with asyncio.timeout(seconds):
                if leader not in self._connections:
                    self._connections[leader] = await create_conn(*leader, client_id="atn", **self._options)
                response = await self._connections[leader].send(request)
        except (OSError, errors.KafkaError):
            if broken := self._connections.pop(leader, None):
                broken.close()
            return []
        return [answer for _, answers in response.topics for answer in answers]

    def _failure(self, partition: int, offset: int, code: int) -> BrokerError | None:
        """None if asking again may help."""
        error = errors.for_code(code)
        if error is errors.TopicAuthorizationFailedError:
            return BrokerError(
                f"not authorized to read the topic {self._topic!r}: grant this user Read on it"
            )
        if error is errors.OffsetOutOfRangeError:
            return OutOfRange(f"{self._name(partition)} no longer holds offset {offset}")
        self._errors[partition] = f"its leader answers with the error {code}, {error.message}"
        self._leaders.pop(partition, None)
        return None

    def _name(self, partition: int) -> str:
        return f"partition {partition} of the topic {self._topic!r}"

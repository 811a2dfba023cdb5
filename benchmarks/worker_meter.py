"""One running worker on real Kafka, and the ways to measure it from outside."""

import threading
import time
from collections.abc import Sequence
from typing import NamedTuple

import psutil
from confluent_kafka import Consumer, TopicPartition

from tests.support.audit import Rig
from tests.support.worker import PATIENCE_SECONDS, wait_for

# The keys of a platform's posts are its users, and far outnumber a batch.
USERS = 50_000
WARM_UP_EVENTS = 2000
# The worker is frozen while a backlog is written, and must not lose its partitions meanwhile.
SESSION_TIMEOUT = 600
DRAIN_PATIENCE_SECONDS = 1800


class Drain(NamedTuple):
    events: int
    cpu_seconds: float
    wall_seconds: float

    @property
    def per_cpu_second(self) -> float:
        return self.events / self.cpu_seconds


class Meter:
    def __init__(self, rig: Rig, events: Sequence[bytes], **settings: object) -> None:
        self.rig = rig
        self.worker = rig.start_worker(
            session_timeout=SESSION_TIMEOUT, stall_timeout=SESSION_TIMEOUT, **settings
        )
        self._process = psutil.Process(self.worker.process.pid)
        self._send(events[:WARM_UP_EVENTS])
        self._wait_for_output()

    def cpu_seconds(self) -> float:
        """Of every thread, in user and system mode."""
        return float(sum(self._process.cpu_times()[:2]))

    def drain(self, events: Sequence[bytes]) -> Drain:
        """Work off a backlog of these events, every one of which must arrive."""
        with self.worker.frozen():
            self._send(events)
            cpu, started = self.cpu_seconds(), time.monotonic()
        self._wait_for_output()
        return Drain(len(events), self.cpu_seconds() - cpu, time.monotonic() - started)

    def delays(self, events: Sequence[bytes], rate: int) -> list[float]:
        """Seconds from handing each event to a producer until a consumer has its output, at a steady rate."""
        rig = self.rig
        reader = Consumer({"bootstrap.servers": rig.cluster.address, "group.id": "delays", "log_level": 0})
        reader.assign([TopicPartition(rig.output, *end) for end in rig.ends(rig.output).items()])
        reader.poll(1)
        producer = rig.new_producer(linger_ms=0)
        producer.list_topics(rig.input, timeout=PATIENCE_SECONDS)
        # Its first record waits for a producer id, which is no delay of the worker's.
        producer.produce(rig.input, events[0], headers={"sent": "0"})
        producer.flush(PATIENCE_SECONDS)
        reader.poll(PATIENCE_SECONDS)

        def feed() -> None:
            started = time.monotonic()
            for number, event in enumerate(events):
                time.sleep(max(0, started + number / rate - time.monotonic()))
                producer.produce(rig.input, event, _key(number), headers={"sent": repr(time.monotonic())})
                producer.poll(0)

        feeder = threading.Thread(target=feed)
        feeder.start()
        delays = []
        for _ in events:
            record = reader.poll(PATIENCE_SECONDS)
            delays.append(time.monotonic() - float(dict(record.headers())["sent"]))
        feeder.join()
        reader.close()
        return delays

    def _send(self, events: Sequence[bytes]) -> None:
        producer = self.rig.producer
        for number, event in enumerate(events):
            while number % 1000 == 0 and len(producer) > 90_000:
                producer.poll(0.05)
            producer.produce(self.rig.input, event, _key(number))
        assert producer.flush(PATIENCE_SECONDS) == 0

    def _wait_for_output(self) -> None:
        sent = sum(self.rig.ends(self.rig.input).values())

        def has_arrived() -> bool:
            assert self.worker.process.poll() is None, self.worker.log
            # Commit markers take offsets of the output. Offsets of the input are committed with them.
            is_transactional = self.rig.settings.get("exactly_once")
            done = self.rig.committed() if is_transactional else self.rig.ends(self.rig.output)
            return sum(done.values()) >= sent

        wait_for(has_arrived, "every event to reach the output", DRAIN_PATIENCE_SECONDS)


def _key(number: int) -> bytes:
    return b"u%d" % (number * 7919 % USERS)

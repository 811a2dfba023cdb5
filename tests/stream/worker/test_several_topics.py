"""One group of workers on a list of input topics."""

import json
import os

from tests.support import atn
from tests.support.audit import DISGUISED, READ_AS, configure
from tests.support.kafka import unique_name
from tests.support.worker import wait_for


def test_each_topic_has_its_own_offsets_lag_dead_letters_and_replay(real_kafka, make_rig):
    limits = {"output": {"max.message.bytes": "2000"}, "dead": {"max.message.bytes": "10000"}}
    rig = make_rig(real_kafka, partitions=2, configs=limits)
    topics = [rig.input, real_kafka.create_topic(unique_name("comments"), 3)]
    listed = ", ".join(topics)
    flags = ["--brokers", real_kafka.address, "--input-topic", listed, "--group-id", rig.group]

    def lag():
        reports = map(json.loads, atn.invoke("lag", "--json", *flags).stdout.splitlines())
        return {report["topic"]: report["total"] for report in reports}

    def by_source(topic):
        """The values that came from each input topic."""
        records = [
            (dict(each.headers())["atn.source.topic"].decode(), each.value()) for each in rig.read(topic)
        ]
        return [[json.loads(value) for source, value in records if source == name] for name in topics]

    for count, rig.input in enumerate(topics, 1):
        for _ in range(count):
            rig.send({"text": DISGUISED}, partition=count)
        # A whole dead letter, and one that can only point to its record.
        for size in (2000, 20000):
            rig.send({"text": rig.input, "picture": os.urandom(size).hex()}, partition=count)
    assert lag() == dict(zip(topics, (3, 4), strict=True))

    worker = rig.start_worker(input_topic=listed)
    wait_for(lambda: not any(lag().values()), "both topics to be read")

    assert [[event["normalized_text"] for event in each] for each in by_source(rig.output)] == [
        [READ_AS],
        [READ_AS] * 2,
    ]
    assert [min(letters, key=lambda letter: "picture" in letter) for letters in by_source(rig.dead)] == [
        {"topic": topic, "partition": count, "offset": count + 1} for count, topic in enumerate(topics, 1)
    ]
    assert len(rig.read(rig.dead)) == 4
    worker.wait_until(lambda: len(worker.samples("atn_consumer_lag")) == 5, "it reported every partition")
    assert [worker.metric("atn_lag_reader_up", topic=topic) for topic in topics] == [1, 1]

    configure(real_kafka, rig.output, "max.message.bytes", 1_000_000)
    assert atn.invoke("replay", *flags, "--dead-letter-topic", rig.dead).exit_code == 0
    wait_for(lambda: not any(lag().values()), "the replayed posts to be read")

    assert [[event["text"] for event in each[-2:]] for each in by_source(rig.output)] == [
        [topic] * 2 for topic in topics
    ]

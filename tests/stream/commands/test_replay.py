import json
import os

import pytest
from confluent_kafka import TopicPartition

from stream import headers
from stream.errors import BrokerError
from stream.kafka import sender
from tests.support import atn
from tests.support.audit import Rig, configure
from tests.support.worker import wait_for


@pytest.fixture
def rig(broker):
    with Rig(broker) as rig:
        yield rig


def replay(rig, *arguments):
    names = ["--input-topic", rig.input, "--dead-letter-topic", rig.dead, "--group-id", rig.group]
    return atn.invoke("replay", "--brokers", rig.cluster.address, *names, *arguments)


def bury(rig, value, reason="too_large", source=None, more=()):
    marks = [(headers.ERROR_REASON, reason), (headers.SOURCE_TOPIC, source or rig.input), *more]
    rig.producer.produce(rig.dead, value, partition=0, headers=[(headers.SOURCE_PARTITION, "0"), *marks])
    rig.producer.flush()


def replayed(rig):
    return [record.value() for record in rig.read(rig.input)]


def test_posts_and_pointers_come_out_once_the_cause_is_fixed(real_kafka):
    limits = {"output": {"max.message.bytes": "2000"}, "dead": {"max.message.bytes": "10000"}}
    with Rig(real_kafka, configs=limits) as rig:
        texts = [os.urandom(size).hex() for size in (2000, 20000)]
        for text in texts:
            rig.send({"text": text}, key="author", partition=3, headers=[("trace", b"\xff"), ("empty", None)])
        rig.send(b"never JSON", partition=3)
        rig.start_worker()
        rig.catch_up()
        assert (len(rig.read(rig.dead)), rig.events()) == (3, [])

        configure(real_kafka, rig.output, "max.message.bytes", 1_000_000)
        wait_for(lambda: takes(rig, rig.output, 100_000), "the new limit")
        assert replay(rig).exit_code == 0
        rig.catch_up()

        outputs = [record for record in rig.read(rig.output) if record.key() == b"author"]
        assert [json.loads(record.value())["normalized_text"] for record in outputs] == texts
        copies = rig.read(rig.input)[3:]
        assert [copy.partition() for copy in copies] == [3, 3, 3]
        assert [copy.headers() for copy in copies if copy.key()] == [
            [("trace", b"\xff"), ("empty", None)]
        ] * 2
        # The letter that failed again went round once.
        assert len(rig.read(rig.dead)) == 4


def takes(rig, topic, size):
    errors = []
    rig.producer.produce(topic, b"x" * size, on_delivery=lambda error, _: errors.append(error))
    rig.producer.flush()
    return errors == [None]


def test_each_letter_is_sent_once_even_when_replayed_by_reason(rig):
    for value, reason in [(b"a", "too_large"), (b"b", "invalid_json"), (b"c", "too_large")]:
        bury(rig, value, reason)
    assert replay(rig, "--dry-run").stdout.split()[:4] == ["2", "too_large", "1", "invalid_json"]
    assert replayed(rig) == []

    replay(rig, "--reason", "too_large")
    replay(rig, "--reason", "too_large")
    assert replayed(rig) == [b"a", b"c"]
    bury(rig, b"d")
    replay(rig)
    assert "Sent 0 dead letters" in replay(rig).stdout
    assert replayed(rig) == [b"a", b"c", b"b", b"d"]

    replay(rig, "--again", "--reason", "invalid_json")
    assert "Sent 0 dead letters" in replay(rig).stdout
    assert replayed(rig) == [b"a", b"c", b"b", b"d", b"b"]


def test_the_letters_of_another_input_topic_are_left_alone(rig):
    bury(rig, b"theirs", source="comments")
    bury(rig, b"ours")
    assert "passed over 1 record" in replay(rig).stderr
    assert replayed(rig) == [b"ours"]


def test_a_pointer_whose_record_is_gone_is_reported_and_nothing_is_sent_in_its_place(real_kafka):
    with Rig(real_kafka) as rig:
        rig.send(b"gone", partition=0)
        rig.send(b"its neighbour", partition=0)
        for deleted in real_kafka.admin.delete_records([TopicPartition(rig.input, 0, 1)]).values():
            deleted.result()
        bury(rig, b"pointer", more=[(headers.ERROR_POINTER, "true"), (headers.SOURCE_OFFSET, "0")])
        bury(rig, b"whole")
        result = replay(rig)
        assert result.exit_code == 1
        assert "partition 0, offset 0 was not sent" in result.stderr
        assert replayed(rig) == [b"its neighbour", b"whole"]


def test_letters_that_the_broker_did_not_confirm_are_sent_by_the_next_replay(rig, monkeypatch):
    bury(rig, b"letter")
    send = sender.Sender.send
    with monkeypatch.context() as patch:
        patch.setattr(sender.Sender, "send", lambda self, *record: send(self, *record[:-1], partition=99))
        with pytest.raises(BrokerError, match="cannot write"):
            replay(rig)
    replay(rig)
    assert replayed(rig) == [b"letter"]

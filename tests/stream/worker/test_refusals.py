"""No record stops a partition, even one that a broker will not take."""

import json
import time

import pytest

from tests.support.audit import DISGUISED, READ_AS, noise
from tests.support.worker import REAL, STUB

LIMIT = 40_000


def reasons_in(letters):
    return [dict(letter.headers())["atn.error.reason"] for letter in letters]


@pytest.mark.parametrize("exactly_once", [False, pytest.param(True, marks=pytest.mark.chaos)])
def test_what_is_too_large_gives_up_one_thing_at_a_time(real_kafka, make_rig, exactly_once):
    limits = {"output": {"max.message.bytes": str(LIMIT)}, "dead": {"max.message.bytes": str(2 * LIMIT)}}
    rig = make_rig(real_kafka, partitions=1, configs=limits, exactly_once=exactly_once)
    sent = []
    for share in (0.7, 1.5, 3):
        rig.send_numbered(400)
        sent.append(rig.send({"id": share, "text": noise(share * LIMIT)}, key=b"long"))
    sent.append(rig.send({"text": "short"}, key=noise(3 * LIMIT)))
    sent.append(rig.send(b"not JSON" + noise(3 * LIMIT).encode()))
    rig.send_numbered(400)
    worker = rig.start_worker()

    rig.assert_all_arrived()

    [stripped] = [event for event in rig.events() if "id" in event]
    assert (stripped["text"], stripped["normalized_text"]) == (noise(0.7 * LIMIT), None)
    assert stripped["normalization"]["skipped"] == "too_large"
    letters = sorted(rig.read(rig.dead), key=lambda letter: int(dict(letter.headers())["atn.source.offset"]))
    assert reasons_in(letters) == [b"too_large"] * 3 + [b"invalid_json"]
    whole, *pointers = letters
    assert (whole.key(), whole.value()) == (b"long", sent[1].value())
    for pointer, record in zip(pointers, sent[2:], strict=True):
        assert json.loads(pointer.value()) == {"topic": rig.input, "partition": 0, "offset": record.offset()}
        assert dict(pointer.headers())["atn.error.pointer"] == b"true"
    assert worker.metric("atn_records_out_total", outcome="too_large") == 1
    assert worker.metric("atn_records_out_total", outcome="dead_letter") == 4
    assert worker.metric("atn_records_out_total") == worker.metric("atn_records_in_total") == 1605
    assert len(worker.logged("max.message.bytes")) == 2, "one line for each topic"


@pytest.mark.parametrize(
    "program", [STUB, pytest.param(REAL, marks=pytest.mark.chaos)], ids=["quick", "chaos"]
)
def test_padding_costs_a_post_nothing_on_stock_topics(real_kafka, make_rig, program):
    rig = make_rig(real_kafka, partitions=1, program=program)
    rig.send({"text": " " * 100_000 + DISGUISED})
    rig.send({"text": DISGUISED + " " * 530_000})
    rig.producer = rig.new_producer(compression_type="gzip")
    rig.send({"text": " " * 1_100_000 + DISGUISED})
    rig.send({"text": DISGUISED, "padding": "x" * 5_000_000})
    rig.start_worker()
    rig.catch_up()

    events = rig.events()

    assert [(event["normalized_text"] or "").strip() for event in events] == [READ_AS] * 4
    assert not any(event["normalization"].get("skipped") for event in events)
    assert not rig.read(rig.dead)


def test_a_record_larger_than_any_fetch_limit_is_forwarded_whole(real_kafka, make_rig):
    roomy = {"max.message.bytes": "20000000"}
    rig = make_rig(real_kafka, configs={"input": roomy, "output": roomy})
    rig.send_numbered(100)
    for partition in range(2):
        rig.send({"text": DISGUISED, "picture": "x" * 6_000_000}, partition=partition)
    rig.send_numbered(100)
    rig.start_worker()

    rig.assert_all_arrived()

    assert [event["normalized_text"] for event in rig.events() if "picture" in event] == [READ_AS] * 2


def test_a_refused_timestamp_is_replaced_and_a_refused_record_is_a_dead_letter(real_kafka, make_rig):
    strict = {"message.timestamp.before.max.ms": "86400000", "cleanup.policy": "compact"}
    strict["min.compaction.lag.ms"] = "86400000"
    rig = make_rig(real_kafka, partitions=1, configs={"output": strict})
    started = int(time.time() * 1000)
    rig.send({"text": "recent"}, key=b"recent", timestamp=started - 60_000)
    rig.send({"text": "ancient"}, key=b"ancient", timestamp=1000)
    keyless = rig.send({"text": "a compacted topic needs a key"})
    rig.send_numbered(100)
    rig.start_worker()

    rig.assert_all_arrived()

    recent, ancient, *_ = rig.read(rig.output)
    assert (recent.key(), recent.timestamp()[1]) == (b"recent", started - 60_000)
    assert ancient.key() == b"ancient" and ancient.timestamp()[1] >= started
    assert [dict(each.headers()).get("atn.source.timestamp") for each in (recent, ancient)] == [None, b"1000"]
    letters = rig.read(rig.dead)
    assert ([letter.value() for letter in letters], reasons_in(letters)) == ([keyless.value()], [b"refused"])

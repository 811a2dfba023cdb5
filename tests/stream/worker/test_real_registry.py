"""A worker between real Kafka and a real schema registry."""

import pytest
from confluent_kafka.schema_registry import Schema

from tests.support.apicurio import Apicurio
from tests.support.audit import DISGUISED, READ_AS
from tests.support.registry import FORMATS, deserialize, framed, serialize
from tests.support.worker import peak_megabytes

pytestmark = pytest.mark.chaos

THREAD = 'syntax = "proto3"; message Thread { repeated Thread replies = 1; string text = 2; }'


def test_strays_and_huge_records_hold_up_no_post(real_kafka, make_rig, tmp_path):
    roomy = {"max.message.bytes": "8000000"}
    rig = make_rig(real_kafka, partitions=1, configs={"input": roomy, "dead": roomy})
    with Apicurio(tmp_path) as registry:
        worker = rig.start_worker(value_format="schema-registry", schema_registry_url=registry.url)
        megabytes_at_rest = peak_megabytes(worker.wait_ready().process.pid)
        thread = framed(registry, Schema(THREAD, "PROTOBUF"), b"\0")
        producer = rig.new_producer(**{"compression.type": "zstd", "message.max.bytes": 8_000_000})
        for value in (
            b"\1" + b"a stray that is long enough",
            b"\0\xff\xff\xff\xff",
            thread + b"\n\0" * 1_500_000,
        ):
            producer.produce(rig.input, value)
        assert producer.flush() == 0
        rig.send(thread + b"\x12%c%b" % (len(DISGUISED), DISGUISED.encode()))
        for format in FORMATS:
            rig.send(serialize(registry, format, format, {"id": 1, "text": DISGUISED})[0])
        rig.catch_up()

        for format, record in zip(("protobuf", *FORMATS), rig.read(rig.output), strict=True):
            if record.offset():
                assert (
                    deserialize(registry, format, rig.output, record.value(), [])["normalized_text"]
                    == READ_AS
                )
            else:
                # The stock deserializer cannot read a schema that is kept as text.
                assert READ_AS.encode() in record.value()
    reasons = [dict(letter.headers())["atn.error.reason"] for letter in rig.read(rig.dead)]
    assert sorted(reasons) == [b"too_large", b"unknown_schema", b"unknown_schema"]
    assert peak_megabytes(worker.process.pid) - megabytes_at_rest < 100

"""Records that are small on the wire and large once unpacked. Each is delivered, in bounded memory."""

import json

import pytest

from tests.support.audit import DISGUISED, HONEST
from tests.support.worker import PATIENCE_SECONDS, REAL, STUB, peak_megabytes

# For the whole process, with torch and the model.
PROMISED_MB = 1200
# The same promise for a worker without them, which starts about 700 MB smaller.
ALLOWED_GROWTH_MB = 300
LARGE = 900_000

both_models = pytest.mark.parametrize(
    "program", [STUB, pytest.param(REAL, marks=pytest.mark.chaos)], ids=["quick", "chaos"]
)


def post(characters, **fields):
    text = f"{HONEST} {DISGUISED}. "
    return json.dumps({**fields, "text": (text * (characters // len(text) + 1))[:characters]}).encode()


def work_off(rig, write, codec="zstd", batch_size=1_000_000, **settings):
    """Lets a worker meet, all at once, what `write` gives to a compressing producer."""
    worker = rig.start_worker(session_timeout=120, **settings).wait_ready()
    before = peak_megabytes(worker.process.pid)
    producer = rig.new_producer(
        compression_type=codec, batch_size=batch_size, message_max_bytes=10**9, linger_ms=2000
    )
    with worker.frozen():
        write(producer)
        assert producer.flush(PATIENCE_SECONDS) == 0
    # The real model has 40 million disguised characters to repair.
    rig.catch_up(4 * PATIENCE_SECONDS)
    peak = peak_megabytes(worker.process.pid)
    print(f"{before:.0f} MB at the start, {peak:.0f} MB at most")
    assert peak < (PROMISED_MB if rig.program == REAL else before + ALLOWED_GROWTH_MB)
    return worker


def count(rig, topic):
    return sum(rig.ends(topic).values())


@both_models
@pytest.mark.timeout(600)
def test_small_posts_then_large_values_then_large_headers(real_kafka, make_rig, program):
    rig = make_rig(real_kafka, partitions=1, program=program)
    each = 400

    def write(producer):
        rig.queue_numbered(600, producer)
        for _ in range(each):
            producer.produce(rig.input, post(LARGE))
        for _ in range(each):
            producer.produce(rig.input, post(20), headers=[("padding", b"x" * LARGE)])

    work_off(rig, write, compression="none" if program == REAL else "zstd")

    assert (count(rig, rig.output), count(rig, rig.dead)) == (600 + 2 * each, 0)
    real_kafka.delete_topic(rig.output)


def test_one_batch_that_unpacks_to_more_than_the_allowed_memory(real_kafka, make_rig):
    rig = make_rig(real_kafka, partitions=1)

    def write(producer):
        for _ in range(400):
            producer.produce(rig.input, post(20), key=b"k" * LARGE)

    work_off(rig, write, batch_size=10**9, compression="zstd")

    assert (count(rig, rig.output), count(rig, rig.dead)) == (400, 0)


@both_models
def test_records_past_the_limit_are_dead_letters_and_their_neighbours_are_not(real_kafka, make_rig, program):
    rig = make_rig(real_kafka, partitions=1, program=program)
    values = [post(20_000_000), post(80_000_000)]

    def write(producer):
        for value in values:
            rig.queue_numbered(10, producer)
            producer.produce(rig.input, value, key=b"author", headers=[("trace", b"1")])
        rig.queue_numbered(10, producer)

    worker = work_off(rig, write)

    rig.assert_all_arrived()
    whole, pointer = sorted(rig.read(rig.dead), key=lambda each: dict(each.headers())["atn.source.offset"])
    assert (whole.key(), whole.value() == values[0], whole.headers()[0]) == (b"author", True, ("trace", b"1"))
    assert b"ATN_MAX_RECORD_BYTES" in dict(whole.headers())["atn.error.message"]
    assert json.loads(pointer.value()) == {"topic": rig.input, "partition": 0, "offset": 21}
    assert worker.metric("atn_dead_letters_total", reason="too_large") == 2

"""A worker that cannot make progress fails its health check or exits. It never idles while looking well."""

import os
import select
import signal
from contextlib import contextmanager

from confluent_kafka import Consumer

from tests.support.stub_worker import BREAKS_THE_WORKER, WAITS_WHILE
from tests.support.worker import wait_for

STALL_TIMEOUT = 3


def wait_until_unhealthy(worker):
    worker.wait_until(lambda: worker.get("/healthz")[0] == 503, "its health check failed")
    return worker.get("/healthz")[1]


@contextmanager
def frozen_broker(cluster):
    os.kill(cluster.pid(), signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(cluster.pid(), signal.SIGCONT)


def block_the_model(rig, tmp_path):
    block = tmp_path / "block"
    block.touch()
    rig.send({"text": f"{WAITS_WHILE}{block}"}, partition=0, timestamp=1000)
    return block


def test_a_stuck_model_fails_the_health_check_and_then_ends_the_worker(rig, tmp_path):
    worker = rig.start_worker(stall_timeout=STALL_TIMEOUT).wait_ready()
    block_the_model(rig, tmp_path)

    assert "for the model" in wait_until_unhealthy(worker)
    assert (worker.get("/readyz")[0], worker.metric("atn_healthy")) == (503, 0)
    assert worker.wait() == 1
    assert worker.logged("Exiting: waited")
    assert sum(rig.committed().values()) == 0


def test_lag_stays_true_while_the_worker_is_stalled(rig, tmp_path):
    worker = rig.start_worker().wait_ready()
    block = block_the_model(rig, tmp_path)
    rig.send_numbered(700, partition=0)

    worker.wait_until(lambda: worker.metric("atn_consumer_lag") == 701, "its lag counted the new records")
    assert worker.metric("atn_consumer_lag_seconds", partition="0") > 10**9, "the record dates from 1970"
    block.unlink()
    rig.assert_all_arrived()


def test_an_idle_worker_is_healthy_until_its_broker_stops_answering(rig):
    worker = rig.start_worker(stall_timeout=STALL_TIMEOUT).wait_ready()

    with frozen_broker(rig.cluster):
        assert "the leader of an input partition" in wait_until_unhealthy(worker)
        assert worker.wait() == 1


def test_a_deleted_input_topic_is_noticed(rig):
    worker = rig.start_worker(stall_timeout=STALL_TIMEOUT).wait_ready()

    rig.cluster.admin.delete_topics([rig.input])[rig.input].result()

    assert worker.wait() == 1
    assert f"'{rig.input}' to exist" in worker.logged("Exiting")[0]["message"]


def test_output_that_is_never_confirmed_is_never_committed_and_sigterm_still_ends_the_worker(rig):
    worker = rig.start_worker().wait_ready()
    rig.cluster.admin.delete_topics([rig.output])[rig.output].result()
    wait_for(lambda: rig.output not in rig.cluster.admin.list_topics(timeout=10).topics, "the deletion")
    rig.send_numbered(1000)
    worker.wait_until(lambda: worker.metric("atn_records_in_total"), "it read the records")

    assert worker.terminate() == 1

    assert "the brokers to confirm output" in worker.log.splitlines()[-1]
    assert sum(rig.committed().values()) == 0


def test_an_exception_in_the_agent_acknowledges_neither_its_fetch_nor_a_later_one(rig):
    rig.send_numbered(50, partition=0)
    broken = rig.send({"text": BREAKS_THE_WORKER}, partition=0)
    rig.send_numbered(500, partition=0)

    worker = rig.start_worker(batch_size=10)

    assert worker.wait() == 1
    assert rig.committed()[0] <= broken.offset()
    assert rig.ends(rig.input)[0] > sum(rig.ends(rig.output).values()) <= broken.offset()
    assert worker.log.splitlines()[-1].startswith("atn: unexpected ZeroDivisionError")
    assert BREAKS_THE_WORKER not in worker.log


def test_a_fatal_error_of_the_coordinator_ends_the_worker(rig):
    options = {"bootstrap.servers": rig.cluster.address, "partition.assignment.strategy": "range"}
    stranger = Consumer({**options, "group.id": rig.group})
    stranger.subscribe([rig.input])
    wait_for(lambda: stranger.poll(0.1) or stranger.assignment(), "another consumer to take the group")

    worker = rig.start_worker()

    assert worker.wait() == 1
    assert worker.log.splitlines()[-1].startswith("atn: ATN_GROUP_ID: another kind of consumer")
    stranger.close()


def test_a_stuck_worker_ends_even_when_nobody_reads_its_log(rig, tmp_path):
    reading_end, writing_end = os.pipe()
    with os.fdopen(reading_end, "rb"), os.fdopen(writing_end, "wb", buffering=0) as pipe:
        worker = rig.start_worker(log_to=pipe, stall_timeout=STALL_TIMEOUT).wait_ready()
        # With room for nothing more, the next write waits for ever.
        while select.select([], [pipe], [], 0)[1]:
            pipe.write(b"\n" * select.PIPE_BUF)
        block_the_model(rig, tmp_path)

        assert worker.wait(10 * STALL_TIMEOUT) == 1

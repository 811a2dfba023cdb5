"""What presses on a worker without breaking it. Nothing may be lost, and nothing may stall."""

import shutil
import socket
import subprocess
from contextlib import ExitStack

import psutil
import pytest
from confluent_kafka import Producer

from normalizer.cache import default_model
from stream.history.replay import LETTERS_BETWEEN_COMMITS
from stream.hosting.status import MOST_CLIENTS
from tests.support import atn
from tests.support.faults import only_in_chaos, start_busy, wait_for_more_output
from tests.support.kafka import HOST
from tests.support.worker import PATIENCE_SECONDS, peak_megabytes, wait_for


@pytest.fixture
def rig(real_kafka, make_rig, scale):
    return make_rig(real_kafka, partitions=6, program=scale.program)


@only_in_chaos
def test_quotas_that_throttle_both_reading_and_writing(own_cluster, make_rig, scale, report):
    rig = make_rig(own_cluster(1), partitions=6, program=scale.program)
    quotas = "consumer_byte_rate=300000,producer_byte_rate=1000000"
    client = ["--entity-type", "clients", "--entity-name", "atn-worker"]
    rig.cluster.run_tool("ConfigCommand", "--alter", "--add-config", quotas, *client)
    rig.send_numbered(scale.records)
    worker = rig.start_worker().wait_ready()

    report(rig, "Quotas of 0.3 MB/s to read and 1 MB/s to write", rig.catch_up())

    assert not worker.logged("Stalled")
    # The quota is real: a client of the worker's name is told to slow down.
    throttles = []
    namesake = Producer(
        {"bootstrap.servers": rig.cluster.address, "client.id": "atn-worker"}, throttle_cb=throttles.append
    )
    wait_for(
        lambda: namesake.produce(rig.dead, bytes(900_000)) or namesake.flush() or throttles, "a throttle"
    )


@only_in_chaos
def test_model_swaps_under_load(rig, scale, report, tmp_path):
    path = shutil.copy(default_model(), tmp_path / "model.pt")
    with rig.traffic(scale.rate, scale.records):
        [worker] = start_busy(rig, model=path)
        for swaps in range(1, 6):
            shutil.copy(default_model(), tmp_path / "next.pt").replace(path)
            worker.wait_until(
                lambda goal=swaps: worker.metric("atn_model_reloads_total", result="loaded") == goal, "a swap"
            )
        recovery = rig.catch_up()
    report(rig, "Five model swaps", recovery)

    assert not worker.logged("Stalled")
    assert peak_megabytes(worker.process.pid) < 1200


@only_in_chaos
def test_slow_clients_on_the_health_port(rig, scale, report):
    with rig.traffic(scale.rate, scale.records), ExitStack() as clients:
        [worker] = start_busy(rig)
        process = psutil.Process(worker.process.pid)
        usual = process.num_fds()
        for number in range(500):
            client = clients.enter_context(socket.create_connection((HOST, worker.port), PATIENCE_SECONDS))
            # Half never finish their request, and half never read the answer.
            client.sendall(b"GET /metrics HTTP/1.0\r\n" + b"\r\n" * (number % 2))
        assert worker.get("/healthz")[0] == 200
        wait_for_more_output(worker, scale.rate)
        assert process.num_fds() < usual + 2 * MOST_CLIENTS
        recovery = rig.catch_up()
    report(rig, "500 slow clients on the health port", recovery)

    assert not worker.logged("Stalled")


@only_in_chaos
def test_a_replay_that_is_killed_halfway(rig, scale, report):
    posts, rig.input = rig.input, rig.dead
    rig.send_numbered(scale.records, partition=0, headers=[("atn.source.topic", posts)])
    rig.input = posts
    names = ["--input-topic", rig.input, "--dead-letter-topic", rig.dead, "--group-id", rig.group]
    arguments = ["replay", "--brokers", rig.cluster.address, *names]
    rig.start_worker().wait_ready()

    with subprocess.Popen([atn.BIN / "atn", *arguments], env=atn.clean_environment()) as replay:
        wait_for(lambda: sum(rig.ends(rig.input).values()) > scale.records // 3, "the replay to be under way")
        replay.kill()
    assert sum(rig.ends(rig.input).values()) < scale.records
    assert atn.run(*arguments).returncode == 0

    report(rig, "A replay is killed halfway, and run again", rig.catch_up(), input_has_duplicates=True)
    assert sum(rig.ends(rig.input).values()) <= scale.records + LETTERS_BETWEEN_COMMITS

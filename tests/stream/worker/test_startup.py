"""A mistake gives one line that names it and a non-zero exit, never a traceback or an endless wait."""

import socket

import psutil
import pytest

from tests.support.audit import DISGUISED
from tests.support.kafka import HOST, free_port
from tests.support.worker import REAL, Worker


@pytest.fixture
def rig(broker, make_rig):
    return make_rig(broker)


def only_line(worker):
    assert worker.wait() == 1
    [line] = worker.log.splitlines()
    return line


def test_a_wrong_setting():
    with Worker(f"{HOST}:{free_port()}", session_timeout="soon") as worker:
        assert only_line(worker).startswith("atn: ATN_SESSION_TIMEOUT: it should be a valid number")


def test_an_unreachable_broker():
    address = f"{HOST}:{free_port()}"
    with Worker(address) as worker:
        assert address in only_line(worker)


def test_a_missing_model(rig, tmp_path):
    assert "absent.pt" in only_line(rig.start_worker(REAL, model=tmp_path / "absent.pt"))


def test_a_file_that_is_no_model(rig, tmp_path):
    (tmp_path / "notes.pt").write_text("not a model")

    assert "notes.pt" in only_line(rig.start_worker(REAL, model=tmp_path / "notes.pt"))


@pytest.mark.parametrize("setting", ["input_topic", "output_topic", "dead_letter_topic"])
def test_a_missing_topic(real_kafka, rig, setting):
    assert "'absent' does not exist" in only_line(rig.start_worker(**{setting: "absent"}))


def test_a_port_in_use(rig):
    with socket.create_server((HOST, 0)) as taken:
        assert "ATN_HTTP_PORT" in only_line(rig.start_worker(http_port=taken.getsockname()[1]))


def test_a_session_timeout_that_the_brokers_refuse(real_kafka, rig):
    worker = rig.start_worker(session_timeout=3600)

    assert worker.wait() == 1
    assert worker.log.splitlines()[-1].startswith("atn: ATN_SESSION_TIMEOUT: the brokers refuse 3600")


def test_a_worker_listens_on_loopback_writes_no_file_and_logs_no_post(rig):
    rig.send_numbered(100)
    rig.send(f"not JSON: {DISGUISED}".encode())
    worker = rig.start_worker(log_level="debug", ouput_topic="typo")
    rig.catch_up()

    listening = [
        each.laddr for each in psutil.Process(worker.process.pid).net_connections() if not each.raddr
    ]
    assert listening == [(HOST, worker.port)]
    assert worker.terminate() == 0
    assert not any(worker.workplace.iterdir())
    assert "1d10t" not in worker.log
    assert len(worker.logged("")) == len(worker.log.splitlines()), "every line is JSON"
    assert worker.logged("ATN_OUPUT_TOPIC is not a setting; is it meant to be ATN_OUTPUT_TOPIC?")


def test_latest_skips_the_backlog_of_a_new_group_only(real_kafka, rig):
    rig.send_numbered(100, expected=False)
    assert rig.start_worker(start_at="latest").wait_ready().terminate() == 0
    rig.send_numbered(100)

    rig.start_worker(start_at="latest")

    rig.assert_all_arrived()

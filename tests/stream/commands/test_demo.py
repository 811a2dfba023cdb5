import re
import signal
import subprocess

import psutil
from confluent_kafka.admin import AdminClient

from normalizer.cache import default_model
from stream.demo.samples import COVERED, DISGUISED, HONEST
from stream.kafka.embedded import EmbeddedBroker
from tests.support.atn import BIN, clean_environment, run

READ = [
    "you are an idiot",
    "what a stupid idea",
    "nobody likes you, loser",
    "this is pathetic",
    "you are so dumb",
    "this commute will kill me",
    "get out of here",
    "you are a total clown",
]


def assert_complete(done):
    assert done.returncode == 0, done.stderr
    read = re.findall(r"^  out  (.*?)   ", done.stdout, re.MULTILINE)
    assert len(read) == len(DISGUISED)
    assert [text.lower() for text in read] == READ
    assert re.findall(r"^    =  (.*)", done.stdout, re.MULTILINE) == [*HONEST, *COVERED]
    assert "suspected: idiot" in done.stdout
    assert_worker_is_gone(done.stdout)


def assert_worker_is_gone(shown):
    assert not psutil.pid_exists(int(re.search(r"process (\d+)", shown)[1]))


def demo_topics(address):
    admin = AdminClient({"bootstrap.servers": address})
    return [topic for topic in admin.list_topics(timeout=30).topics if topic.startswith("atn-demo-")]


def test_it_needs_no_broker_ignores_a_deployments_settings_and_leaves_no_files(tmp_path):
    settings = {"ATN_TEXT_FIELDS": "body", "ATN_SECURITY_PROTOCOL": "SSL", "ATN_START_AT": "latest"}
    assert_complete(run("demo", cwd=tmp_path, **settings))
    assert list(tmp_path.iterdir()) == []


def test_on_a_real_cluster_it_removes_its_topics(real_kafka):
    assert_complete(run("demo", "--brokers", real_kafka.address))
    assert demo_topics(real_kafka.address) == []


def test_when_stopped_it_stops_its_worker_and_removes_its_topics(real_kafka):
    command = [BIN / "atn", "demo", "--brokers", real_kafka.address, "--model", default_model()]
    with subprocess.Popen(command, env=clean_environment(), stdout=subprocess.PIPE, text=True) as demo:
        shown = demo.stdout.readline() + demo.stdout.readline()
        demo.terminate()
        assert demo.wait(90) == 128 + signal.SIGTERM
    assert_worker_is_gone(shown)
    assert demo_topics(real_kafka.address) == []


def test_a_worker_that_cannot_start_is_reported_in_one_line(tmp_path):
    with EmbeddedBroker() as broker:
        done = run("demo", "--brokers", broker.address, "--model", tmp_path / "absent.pt")
    (line,) = done.stderr.splitlines()
    assert (done.returncode, "the worker ended" in line, "absent.pt" in line) == (1, True, True)

"""The brokers that tests share. Tests keep apart by giving their topics and groups unique names."""

import pytest

from stream.kafka.embedded import EmbeddedBroker
from tests.support.kafka import KafkaCluster, require_java
from tests.support.kafka_install import missing_tool
from tests.support.kafka_security import SecuredKafka

NEEDS_JAVA = {"real_kafka", "secured_kafka"}


class EmbeddedStandIn(EmbeddedBroker):
    def create_topic(self, name, partitions=4, config=None):
        if partitions != 4 or config:
            require_java()
        return super().create_topic(name)


@pytest.fixture(scope="session")
def real_kafka():
    """One node of Apache Kafka. Do not stop it: make a KafkaCluster of your own for that."""
    require_java()
    with KafkaCluster() as cluster:
        yield cluster


@pytest.fixture(scope="module")
def secured_kafka(tmp_path_factory):
    require_java()
    with SecuredKafka(tmp_path_factory.mktemp("secrets")) as cluster:
        yield cluster


@pytest.fixture(scope="session")
def broker(request):
    """Apache Kafka where it can run, and otherwise the embedded broker."""
    if missing_tool() is None:
        yield request.getfixturevalue("real_kafka")
    else:
        with EmbeddedStandIn() as embedded:
            yield embedded


def pytest_itemcollected(item):
    if NEEDS_JAVA.intersection(item.fixturenames):
        item.add_marker(pytest.mark.kafka)


def pytest_terminal_summary(terminalreporter):
    skipped = [
        report.nodeid
        for report in terminalreporter.stats.get("skipped", ())
        if "needs a real Apache Kafka" in str(report.longrepr)
    ]
    if skipped:
        terminalreporter.section(f"skipped for want of {missing_tool()}; the rest ran on the embedded broker")
        terminalreporter.write_line("\n".join(skipped))

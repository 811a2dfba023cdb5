import contextlib

import pytest

from tests.support.audit import Rig
from tests.support.kafka import KafkaCluster, require_java


@pytest.fixture
def make_rig():
    with contextlib.ExitStack() as rigs:
        yield lambda *arguments, **options: rigs.enter_context(Rig(*arguments, **options))


@pytest.fixture
def rig(real_kafka, make_rig):
    return make_rig(real_kafka)


def pytest_terminal_summary(terminalreporter):
    """The table of docs/guarantees.md."""
    rows = [
        row
        for outcome in ("passed", "failed")
        for report in terminalreporter.stats.get(outcome, ())
        for name, row in report.user_properties
        if name == "fault"
    ]
    if rows:
        terminalreporter.section("faults")
        terminalreporter.write_line("| Fault | Sent | Lost | Duplicated | Out of order | Recovery |")
        terminalreporter.write_line("|---|--:|--:|--:|--:|--:|")
        for row in rows:
            terminalreporter.write_line(row)


@pytest.fixture
def own_cluster():
    """Starts a cluster that the test may break. Name it before `make_rig`, which then ends first."""
    require_java()
    clusters = []

    def start(nodes):
        clusters.append(KafkaCluster(nodes))
        clusters[-1].start()
        return clusters[-1]

    yield start
    for cluster in clusters:
        cluster.stop()


@pytest.fixture
def report(request, scale):
    def audit(rig, fault, recovery, duplicates_allowed=False):
        found = rig.audit()
        counts = " | ".join(f"{count:,}" for count in found[:4])
        request.node.user_properties.append(("fault", f"| {fault} | {counts} | {recovery:.1f} s |"))
        assert found.sent >= scale.records
        assert (found.lost, found.out_of_order, found.wrong) == (0, 0, 0), found
        assert duplicates_allowed or found.duplicated == 0, found

    return audit

import contextlib

import pytest

from tests.support.audit import Rig
from tests.support.kafka import KafkaCluster, require_java

FAULT_COLUMNS = "| Fault | Sent | Lost | Duplicated | Out of order | Recovery |\n|---|--:|--:|--:|--:|--:|"
TABLES = {
    "fault": FAULT_COLUMNS,
    "fault under exactly once": FAULT_COLUMNS,
    "delay": "| Change | Longest delay of a post |\n|---|--:|",
}


@pytest.fixture
def make_rig(request):
    scale = request.getfixturevalue("scale") if "scale" in request.fixturenames else None
    mode = {"exactly_once": True} if scale and scale.exactly_once else {}
    with contextlib.ExitStack() as rigs:
        yield lambda *arguments, **options: rigs.enter_context(Rig(*arguments, **mode | options))


@pytest.fixture
def rig(real_kafka, make_rig):
    return make_rig(real_kafka)


def pytest_terminal_summary(terminalreporter):
    """The tables of docs/guarantees.md and docs/performance.md."""
    reports = [*terminalreporter.stats.get("passed", ()), *terminalreporter.stats.get("failed", ())]
    for table, columns in TABLES.items():
        if rows := [row for report in reports for name, row in report.user_properties if name == table]:
            terminalreporter.section(table)
            terminalreporter.write_line("\n".join([columns, *rows]))


@pytest.fixture
def own_cluster():
    """Starts a cluster that the test may break. Name it before `make_rig`, which then ends first."""
    require_java()
    clusters = []

    def start(nodes, overrides=None):
        clusters.append(KafkaCluster(nodes, overrides))
        clusters[-1].start()
        return clusters[-1]

    yield start
    for cluster in clusters:
        cluster.stop()


@pytest.fixture
def report(request, scale):
    def audit(rig, fault, recovery, duplicates_allowed=False, input_has_duplicates=False):
        found = rig.audit()
        counts = " | ".join(f"{count:,}" for count in found[:4])
        table = "fault under exactly once" if scale.exactly_once else "fault"
        request.node.user_properties.append((table, f"| {fault} | {counts} | {recovery:.1f} s |"))
        assert found.sent >= scale.records
        assert (found.lost, found.out_of_order, found.wrong) == (0, 0, 0), found
        assert (
            input_has_duplicates or (duplicates_allowed and not scale.exactly_once) or found.duplicated == 0
        ), found

    return audit

import contextlib

import pytest

from tests.support.audit import Rig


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

"""What the fault runs share: their two sizes, and workers that are busy."""

from dataclasses import dataclass

import pytest

from tests.support.worker import REAL, STUB, wait_for


@dataclass
class Scale:
    program: tuple
    records: int
    rate: int
    exactly_once: bool = False


FULL_SIZE = [pytest.mark.chaos, pytest.mark.timeout(900)]
QUICK = pytest.param(Scale(STUB, records=2_000, rate=500), id="quick")
QUICK_ONCE = pytest.param(Scale(STUB, records=2_000, rate=500, exactly_once=True), id="quick-once")
CHAOS = pytest.param(Scale(REAL, records=100_000, rate=2_000), id="chaos", marks=FULL_SIZE)
CHAOS_ONCE = pytest.param(
    Scale(REAL, records=100_000, rate=2_000, exactly_once=True), id="chaos-once", marks=FULL_SIZE
)
always = pytest.mark.parametrize("scale", [QUICK, CHAOS, CHAOS_ONCE])
only_in_chaos = pytest.mark.parametrize("scale", [CHAOS, CHAOS_ONCE])


def start_busy(rig, count=1, **settings):
    """Workers that have shared out the partitions and are forwarding records."""
    workers = [rig.start_worker(**settings) for _ in range(count)]
    wait_until_shared(rig, workers)
    rig.catch_up()
    return workers


def wait_until_shared(rig, workers):
    partitions = len(rig.ends(rig.input))

    def is_even():
        shares = [worker.metric("atn_assigned_partitions") for worker in workers]
        return sum(shares) == partitions and max(shares) - min(shares) <= 1

    for worker in workers:
        worker.wait_ready()
    wait_for(is_even, "the workers to share the partitions evenly")


def wait_for_more_output(worker, records):
    goal = worker.metric("atn_records_out_total") + records
    worker.wait_until(lambda: worker.metric("atn_records_out_total") >= goal, "it forwarded more")

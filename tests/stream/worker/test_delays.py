"""How long posts wait while workers come and go, under the defaults that the base manifest keeps."""

import time

import pytest

from tests.support.faults import start_busy, wait_for_more_output, wait_until_shared
from tests.support.worker import REAL, wait_for

pytestmark = [pytest.mark.chaos, pytest.mark.timeout(900)]

RATE = 1000
UNDISTURBED_SECONDS, DEAD_WORKERS_SECONDS = 3, 20


@pytest.fixture
def rig(real_kafka, make_rig):
    stamped_by_broker = {"output": {"message.timestamp.type": "LogAppendTime"}}
    return make_rig(real_kafka, 12, REAL, stamped_by_broker, session_timeout=None)


@pytest.fixture
def longest_delay(rig, request):
    def measure(change, since, partitions=range(12)):
        arrivals = {}
        for record in rig.read(rig.output):
            headers = dict(record.headers())
            sent = int(headers["atn.source.timestamp"]) / 1000
            if sent >= since and int(headers["atn.source.partition"]) in partitions:
                arrivals.setdefault(headers["atn.id"], record.timestamp()[1] / 1000 - sent)
        request.node.user_properties.append(("delay", f"| {change} | {max(arrivals.values()):.1f} s |"))
        return max(arrivals.values())

    return measure


def settle(rig, workers):
    wait_until_shared(rig, workers)
    wait_for_more_output(workers[0], RATE)


@pytest.mark.parametrize("restarts", [True, False], ids=["restarted", "not restarted"])
def test_a_crash(rig, longest_delay, restarts):
    with rig.traffic(RATE, 0):
        survivor, dead = start_busy(rig, 2)
        lost = dead.logged("Assigned")[-1]["partitions"]
        successors = [rig.start_worker()] if restarts else []
        # The worst moment, however long a start takes: the successor joins, and the group awaits the dead.
        wait_for(lambda: all(each.logged("Normalizing") for each in successors), "it to be about to join")
        since = time.time()
        dead.kill()
        settle(rig, [survivor, *successors])
    rig.assert_all_arrived(duplicates_allowed=True)

    change = f"One of two workers is killed{', and started again at once' * restarts}"
    others = longest_delay(f"{change}: the other's partitions", since, set(range(12)) - set(lost))
    own = longest_delay(f"{change}: its own partitions", since, lost)
    assert others <= UNDISTURBED_SECONDS and own <= DEAD_WORKERS_SECONDS


def test_a_scale_down(rig, longest_delay):
    with rig.traffic(RATE, 0):
        staying, leaving = start_busy(rig, 2)
        since = time.time()
        assert leaving.terminate() == 0
        settle(rig, [staying])
    rig.assert_all_arrived()

    assert longest_delay("One of two workers is scaled away", since) <= UNDISTURBED_SECONDS


def test_a_rolling_restart_after_partitions_were_added(rig, longest_delay):
    with rig.traffic(RATE, 0):
        workers = start_busy(rig, 2)
        since = time.time()
        rig.cluster.add_partitions(rig.input, 14)
        for place, old in enumerate(workers):
            workers[place] = rig.start_worker().wait_ready()
            assert old.terminate() == 0
        settle(rig, workers)
    rig.assert_all_arrived()

    assert longest_delay("Two workers are replaced one by one", since) <= UNDISTURBED_SECONDS

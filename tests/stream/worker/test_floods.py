"""Slow is not stalled. A worker that is sent the costliest posts delivers as it goes, and stays well."""

import pytest

from tests.support.faults import wait_until_shared
from tests.support.stub_worker import SLOW, SLOW_SECONDS_PER_CHARACTER, WAITS_WHILE
from tests.support.worker import REAL

FLOODS = {
    "wildcards": (24, "**1e " * 18000, {}),
    "markdown": (200, "*ａｂ* " * 198 + "ｈｔｔｐ：／／ａｂ", {"markdown_fields": "text"}),
}


def slow_post(seconds):
    return {"text": SLOW.ljust(int(seconds / SLOW_SECONDS_PER_CHARACTER), "x")}


def watch_until_delivered(rig, worker):
    """Each total that the group committed on the way. The worker must be healthy throughout."""
    total, commits = sum(rig.ends(rig.input).values()), set()

    def is_done():
        assert worker.get("/healthz")[0] in (None, 200)
        commits.add(sum(rig.committed().values()))
        return total in commits

    worker.wait_until(is_done, "it delivered the flood", seconds=600)
    assert len(rig.read(rig.output)) == total
    assert not worker.logged("Stalled") and worker.metric("atn_rebalances_total") == 1
    return commits


@pytest.mark.chaos
@pytest.mark.timeout(900)
@pytest.mark.parametrize("flood", FLOODS)
def test_the_real_model_gets_through(rig, flood):
    count, text, settings = FLOODS[flood]
    for number in range(count):
        rig.send({"text": text}, partition=number % 4)

    worker = rig.start_worker(REAL, stall_timeout=15, session_timeout=None, **settings)

    assert len(watch_until_delivered(rig, worker)) > 2


def test_a_flood_and_a_post_that_each_outlast_the_stall_timeout_are_committed_as_they_go(rig):
    for seconds in (3.5, 1, 1, 1):
        rig.send(slow_post(seconds), partition=0)

    # A transaction opens only when the model is done, so it does not time out either.
    worker = rig.start_worker(stall_timeout=2, exactly_once=True, transaction_timeout=2)

    assert watch_until_delivered(rig, worker) > {1, 4}
    assert worker.metric("atn_transactions_total", outcome="aborted") == 0


def test_neither_a_rebalance_nor_sigterm_waits_for_the_model(rig, tmp_path):
    block = tmp_path / "block"
    block.touch()
    busy = rig.start_worker().wait_ready()
    rig.send_numbered(100)
    rig.catch_up()
    rig.send({"text": f"{WAITS_WHILE}{block}"}, partition=0)
    rig.send_numbered(100)
    busy.wait_until(lambda: busy.metric("atn_consumer_lag") > 0, "it saw the post")

    other = rig.start_worker()
    wait_until_shared(rig, [busy, other])
    assert not busy.logged("not recognized") and busy.metric("atn_commit_failures_total") == 0
    assert busy.terminate() == 0

    block.unlink()
    rig.assert_all_arrived()

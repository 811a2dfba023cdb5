"""Each tensor operation has a fixed cost, so a feature that adds some shows its price here."""

import pytest

from benchmarks import traffic
from benchmarks.counted_work import Meter
from normalizer import Normalizer

# About 3% above the count. Raise one only for something that is worth it, and lower it after a saving.
BUDGETS = {
    "an honest post": (["See you at 10"], 625),
    "an honest German post": (["Das ist ein ganz normaler Satz"], 510),
    "an honest Chinese post": (["今天天气很好"], 1410),
    "an attacked post": (["you are an 1d10t"], 4170),
    "a small call": (traffic.texts(50, 0.1), 7860),
    "a busy worker's call": (traffic.texts(2048, 0.1), 11_500),
}


@pytest.mark.parametrize("call", BUDGETS)
def test_call_keeps_to_its_budget_of_operations(call, eager_module):
    texts, budget = BUDGETS[call]
    normalizer = Normalizer(eager_module, "eager")
    # The first call makes the constants.
    normalizer.changes(texts)
    with Meter() as meter:
        normalizer.changes(texts)
    assert meter.operations <= budget

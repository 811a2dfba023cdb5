"""A short run of the search. `make bench` makes the long one."""

import pytest
import torch

from benchmarks.counted_work import Meter
from benchmarks.worst_case import KINDS, KNOWN, TARGET, Pattern, Search
from normalizer import Normalizer
from tests.support.events import ToyModel


@pytest.fixture(scope="module")
def normalizer():
    return Normalizer.load()


@pytest.mark.parametrize("kind", KINDS)
def test_no_pattern_costs_much_more_than_ordinary_traffic(kind, normalizer):
    search = Search(normalizer, kind)
    cost, pattern = search.climb(280, 10, KNOWN[kind])[0]
    assert 1 < cost <= TARGET, pattern
    assert search.cost(pattern, 9000) <= TARGET, pattern


def test_the_search_finds_a_cost_that_it_was_not_told_of():
    class Weak(ToyModel):
        def changes(self, texts):
            torch.ones(sum(len(text) + 100 * text.count("*") for text in texts))
            return {}

    cost, pattern = Search(Weak(), "text").climb(280, 60, [Pattern(("a",))])[0]
    assert (cost > TARGET, "*" in "".join(pattern.unit)) == (True, True)


def test_a_look_up_costs_what_it_takes_and_a_view_nothing():
    table, wanted = torch.arange(10_000), torch.arange(10)
    with torch.inference_mode(), Meter() as meter:
        table[100:].index_select(0, wanted) + 1
    assert meter.elements == 20

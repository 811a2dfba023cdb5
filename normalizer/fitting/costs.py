"""Trains the decoder's single costs by minimum error rate: one at a time, on the words of the cheapest paths.

A cost also decides what is pruned, so each trial decodes the posts again. Only a clear gain moves it.
"""

import math
from collections import Counter
from collections.abc import Iterable, Sequence

from normalizer.fitting.doubts import NEEDLESS
from normalizer.fitting.examples import Example
from normalizer.fitting.grading import words_of
from normalizer.fitting.workbench import Workbench
from normalizer.model.parameters import Parameters

# A step is this share of a cost, but no less than so much; and a cost takes at most so many.
STEP, LEAST_STEP, MOST_STEPS = 0.25, 3, 4
# A trial reads the posts in parts. After each it goes on only if it has gained so many standard errors.
LEAST_GAINS = (1.0, 1.5, 2.0, 2.5)
# Where little of a post is attacked, the judge turns down nearly every needless repair.
LONE_NEEDLESS = 0.1


def errors(example: Example, reading: str) -> float:
    """The words that are still wrong, and those that were right as typed and no longer are."""
    meant = Counter(words_of(example.clean))
    missing, damaged = meant - Counter(words_of(reading)), meant - Counter(words_of(example.typed))
    needless = NEEDLESS if example.is_dense else LONE_NEEDLESS
    return (missing & damaged).total() + needless * (missing - damaged).total()


class Trials:
    """Keeps the best costs so far, and how they read the posts."""

    def __init__(self, bench: Workbench, examples: Sequence[Example]) -> None:
        self._bench, self.costs = bench, bench.tables.costs
        self._parts = [examples[first :: len(LEAST_GAINS)] for first in range(len(LEAST_GAINS))]
        self._readings = list(map(self._read, self._parts))

    def _read(self, examples: Sequence[Example]) -> list[str]:
        with self._bench.watching({}):
            return [result.text for result in self._bench.normalizer([each.typed for each in examples])]

    def keep_if_better(self, costs: Parameters) -> bool:
        self._bench.use_costs(costs)
        gains, readings = list[float](), list[list[str]]()
        for part, known, least in zip(self._parts, self._readings, LEAST_GAINS, strict=True):
            readings.append(self._read(part))
            gains += [
                errors(example, old) - errors(example, new)
                for example, old, new in zip(part, known, readings[-1], strict=True)
                if old != new
            ]
            if sum(gains) <= least * math.hypot(*gains):
                return False
        self.costs, self._readings = costs, readings
        return True


def _moved(costs: Parameters, section: str, name: str, direction: int) -> Parameters:
    own = getattr(costs, section)
    value = getattr(own, name)
    value = max(0, value + direction * max(LEAST_STEP, round(STEP * value)))
    return costs._replace(**{section: own._replace(**{name: value})})


def fit_costs(bench: Workbench, names: Iterable[tuple[str, str]], examples: Sequence[Example]) -> Parameters:
    """Starts from the bench's costs. `names` are the sections and names of those that may move."""
    trials = Trials(bench, examples)
    for section, name in names:
        for direction in (1, -1):
            steps = 0
            while steps < MOST_STEPS and trials.keep_if_better(
                _moved(trials.costs, section, name, direction)
            ):
                steps += 1
            if steps:
                break
    return trials.costs

"""Fits the decoder's costs by coordinate descent on the words that it gets wrong."""

from collections import Counter
from collections.abc import Callable, Sequence
from random import Random

from normalizer.fitting.examples import Example
from normalizer.fitting.workbench import Workbench, words_of
from normalizer.model.parameters import Parameters
from normalizer.tables.parameters import Fitted

ATTACKED_POSTS, HONEST_POSTS = 4000, 800
# What a changed honest post, or a spoiled word, weighs beside a disguised word that is not read. It is
# little, since the judge can turn a wrong repair down but cannot make one that the decoder missed.
HARM = 0.15
# And what a disguised term weighs.
TERM = 3
# A step must gain this share of the loss, or it is as likely to be noise.
LEAST_GAIN = 0.01
MOST_STEPS = 3
# These bound the work or count things. They are no costs, and the attacks here would not test them.
UNFITTED_SECTIONS = ("rounds", "walk", "writing", "leftovers", "judge")
UNFITTED_WORDS = {
    "most",
    "longest",
    "shortest",
    "fewest",
    "widest",
    "spare",
    "reach",
    "beam",
    "character",
    "points",
}


def fit_costs(
    bench: Workbench, fitted: Fitted, examples: Sequence[Example], log: Callable[[str], None]
) -> Parameters:
    bench.use_without_judge(fitted)
    sample = _sample(bench, examples)
    known: dict[tuple[int, str], float] = {}

    def loss(costs: Parameters) -> float:
        bench.use_without_judge(fitted._replace(costs=costs))
        total = 0.0
        for number, result in enumerate(bench.normalizer([example.typed for example in sample])):
            if (number, result.text) not in known:
                known[number, result.text] = _loss_of(sample[number], result.text, bench.terms)
            total += known[number, result.text]
        return total

    best, least = fitted.costs, loss(fitted.costs)
    log(f"Loss at the start: {least:.0f}")
    for section, name in _fitted_names(best):
        for direction in (1, -1):
            before = best
            for _ in range(MOST_STEPS):
                trial = _stepped(best, section, name, direction)
                if (found := loss(trial)) > least * (1 - LEAST_GAIN):
                    break
                best, least = trial, found
                log(f"{section}.{name} = {getattr(getattr(best, section), name)}: loss {least:.0f}")
            if best is not before:
                break
    return best


def _loss_of(example: Example, read: str, terms: set[str]) -> float:
    if example.typed == example.clean:
        return HARM * (read != example.typed)
    meant, typed, got = (Counter(words_of(text)) for text in (example.clean, example.typed, read))
    missing = meant - got
    unread = missing & (meant - typed)
    return HARM * (missing - unread).total() + sum(TERM if word in terms else 1 for word in unread.elements())


def _sample(bench: Workbench, examples: Sequence[Example]) -> list[Example]:
    """Attacked posts, and honest ones in which the decoder finds something."""
    rng = Random(0)
    attacked = [example for example in examples if example.typed != example.clean]
    honest = rng.sample(
        [example for example in examples if example.typed == example.clean], 10 * HONEST_POSTS
    )
    close = sorted(bench.normalizer.changes([example.typed for example in honest]))
    return rng.sample(attacked, ATTACKED_POSTS) + [honest[index] for index in close[:HONEST_POSTS]]


def _fitted_names(costs: Parameters) -> list[tuple[str, str]]:
    return [
        (section, name)
        for section, values in costs._asdict().items()
        for name in values._fields
        if section not in UNFITTED_SECTIONS and UNFITTED_WORDS.isdisjoint(name.split("_"))
    ]


def _stepped(costs: Parameters, section: str, name: str, direction: int) -> Parameters:
    values = getattr(costs, section)
    value = getattr(values, name)
    stepped = max(1, value + direction * max(1, min(value // 4, 15)))
    return costs._replace(**{section: values._replace(**{name: stepped})})

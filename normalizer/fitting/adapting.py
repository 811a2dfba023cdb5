"""`atn fit`: adapts the shipped parameters to a platform's own honest posts."""

from collections.abc import Callable, Sequence
from random import Random
from typing import NamedTuple

import torch

from normalizer.build.parts import word_list
from normalizer.errors import FitError
from normalizer.evaluation.harm import Harm
from normalizer.fitting.examples import Example, Examples, Post
from normalizer.fitting.honest_text import OddTokens, fit_honest
from normalizer.fitting.judging import Trainee
from normalizer.fitting.sentences import sentence
from normalizer.fitting.workbench import TrainingSet, Workbench, joined
from normalizer.languages import known_codes
from normalizer.tables.parameters import Fitted, load_parameters

FEWEST_POSTS = 500
# More posts and longer ones teach little more, and would take the fit past a few minutes.
MOST_POSTS, LONGEST_POST = 100_000, 2000
# One post in so many is kept back, to measure the fit on.
KEPT_BACK = 5
# Each post is judged by a model of honest text that has not seen its fold.
FOLDS = 3
# Made-up posts on which the judge must stay as it was, and attacks on the platform's own.
REMINDERS, OWN_ATTACKS = 24_000, 4000
# The platform's posts together weigh as much as this many others.
OWN_WEIGHT = 50_000
EPOCHS, RATE = 12, 5e-4
STEPS = 6


class Adapted(NamedTuple):
    fitted: Fitted
    # On the posts that were kept back.
    before: Harm
    after: Harm


def adapt(texts: Sequence[str], announce: Callable[[str], None] = lambda step: None) -> Adapted:
    """`announce` is told of each of the `STEPS` as it begins. The same posts give the same parameters."""
    distinct = sorted({text[:LONGEST_POST] for text in texts if text.strip()})
    if len(distinct) < FEWEST_POSTS:
        raise FitError(f"a fit needs at least {FEWEST_POSTS} different posts, and there are {len(distinct)}")
    distinct = Random(0).sample(distinct, min(len(distinct), MOST_POSTS))
    unseen, seen = distinct[: len(distinct) // KEPT_BACK], distinct[len(distinct) // KEPT_BACK :]

    announce("Building the tables")
    listed, shipped = word_list(known_codes()), load_parameters()
    bench, examples, odd_tokens = Workbench(listed, shipped), Examples(listed, seed=0), OddTokens(listed)
    announce("Measuring the shipped model")
    before = Harm()
    before.add(bench.normalizer, unseen)

    announce("Reading your posts")
    training_set = []
    for fold in range(FOLDS):
        others = [text for place, text in enumerate(seen) if place % FOLDS != fold]
        bench.use_honest(fit_honest([(odd_tokens(others), len(others))], shipped.honest))
        weight = OWN_WEIGHT / len(seen)
        training_set.append(bench.training_set([Example(text, text, weight) for text in seen[fold::FOLDS]]))

    announce("Attacking them, and made-up posts")
    honest = fit_honest([(odd_tokens(seen), len(seen))], shipped.honest)
    bench.use_honest(honest)
    trainee = Trainee.from_arrays(shipped.judge)
    reminders = bench.training_set(_reminders(examples, [Post(text) for text in seen]))
    with torch.no_grad():
        # The shipped judge's own verdicts are the lesson here: it has learned from far more than these.
        verdicts = trainee(trainee.inputs(reminders.features)).sigmoid()
    training_set.append(TrainingSet(reminders.features, verdicts, reminders.weights.clamp(0.5, 1)))

    announce("Training the judge")
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        trainee.learn(joined([part for part in training_set if len(part.weights)]), EPOCHS, RATE, decay=0)
    fitted = Fitted(shipped.costs, honest, trainee.arrays())

    announce("Measuring the fitted model")
    bench.use(fitted)
    after = Harm()
    after.add(bench.normalizer, unseen)
    return Adapted(fitted, before, after)


def _reminders(examples: Examples, own: list[Post]) -> list[Example]:
    rng, codes = examples.rng, known_codes()
    codes += codes[:1] * 2 * len(codes)
    posts = [Post(sentence(code, rng), code) for code in rng.choices(codes, k=REMINDERS // 2)]
    return [
        *examples.sparse(posts, REMINDERS),
        *examples.dense(posts, REMINDERS // 3),
        *examples.odd(posts, REMINDERS // 2),
        *examples.sparse(own, OWN_ATTACKS),
    ]

"""`atn fit`: adapts the shipped parameters to a platform's own honest posts."""

from collections.abc import Callable, Iterator, Sequence
from random import Random
from typing import NamedTuple, TypeVar

import torch

from normalizer.build.parts import word_list
from normalizer.build.tables.parameters import Fitted, load_parameters
from normalizer.data.language_files import known_codes
from normalizer.errors import FitError
from normalizer.evaluation.harm import Harm
from normalizer.training.corrections import Correction, StillWrong, misread, still_wrong
from normalizer.training.examples import Examples, Post, TrainingPost
from normalizer.training.honest_text import FEWEST_POSTS, OddTokens, fit_honest
from normalizer.training.judging import Trainee, joined
from normalizer.training.privacy import SharedTokens
from normalizer.training.sentences import sentence
from normalizer.training.workbench import Workbench

SMALLEST_CORPUS = 500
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
# So do its corrections, though no single one may outweigh more than so many.
CORRECTIONS_WEIGHT, HEAVIEST_CORRECTION = 3000, 20
EPOCHS, RATE = 12, 5e-4
STEPS = 6

Item = TypeVar("Item")


class Adapted(NamedTuple):
    fitted: Fitted
    # On the posts that were kept back.
    before: Harm
    after: Harm
    # Of the corrections that were kept back: how many, and how many were read wrongly before and after.
    tried: tuple[int, int, int]
    still_wrong: list[StillWrong]


def adapt(
    texts: Sequence[str],
    corrections: Sequence[Correction] = (),
    announce: Callable[[str], None] = lambda step: None,
) -> Adapted:
    """`announce` is told of each of the `STEPS` as it begins. The same posts give the same parameters."""
    distinct = sorted({text for text in texts if text.strip()})
    if len(distinct) < SMALLEST_CORPUS:
        raise FitError(
            f"a fit needs at least {SMALLEST_CORPUS} different posts, and there are {len(distinct)}"
        )
    # Of two verdicts on one text, the later holds.
    verdicts = [
        Correction(*pair) for pair in sorted(dict(corrections).items()) if len(pair[0]) <= LONGEST_POST
    ]
    untaught, taught = _split(verdicts)

    announce("Building the tables")
    listed, shipped = word_list(known_codes()), load_parameters()
    bench, examples, odd_tokens = Workbench(listed, shipped), Examples(listed, seed=0), OddTokens(listed)
    # From here on, only the measuring sees the posts as they were typed.
    shared = SharedTokens(distinct, odd_tokens.established.__contains__)
    typed = {shared(text)[:LONGEST_POST]: text[:LONGEST_POST] for text in distinct}
    unseen, seen = _split(sorted(typed.keys() - {""}))
    if not unseen:
        raise FitError(f"these posts have too few words that {FEWEST_POSTS} of them share; give the fit more")
    unseen = [typed[text] for text in unseen]
    announce("Measuring the shipped model")
    before, wrong_before = Harm(), len(misread(bench.normalizer, untaught))
    before.add(bench.normalizer, unseen)

    announce("Reading your posts")
    own = [TrainingPost(text, text, OWN_WEIGHT / len(seen)) for text in _with_rarities(seen, odd_tokens)]
    own += [
        TrainingPost(*pair, min(CORRECTIONS_WEIGHT / len(taught), HEAVIEST_CORRECTION)) for pair in taught
    ]
    parts = []
    for fold in range(FOLDS):
        others = [text for place, text in enumerate(seen) if place % FOLDS != fold]
        bench.use(shipped._replace(honest=fit_honest([(odd_tokens(others), len(others))], shipped.honest)))
        parts.append(bench.graded(own[fold::FOLDS]).training_set(own[fold::FOLDS]))

    announce("Attacking them, and made-up posts")
    honest = fit_honest([(odd_tokens(seen), len(seen))], shipped.honest)
    bench.use(shipped._replace(honest=honest))
    trainee, made_up = (
        Trainee.from_arrays(shipped.judge.arrays),
        _reminders(examples, [Post(text) for text in seen]),
    )
    reminders = bench.graded(made_up).training_set(made_up)
    # The shipped judge's own verdicts are the truth here: it has learned from far more than these.
    chances = trainee.logits(reminders).sigmoid()
    parts.append(reminders._replace(is_right=chances, weights=reminders.weights.clamp(0.5, 1)))

    announce("Training the judge")
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        trainee.learn(joined(parts), EPOCHS, RATE, decay=0)
    fitted = shipped._replace(honest=honest, judge=shipped.judge._replace(arrays=trainee.arrays()))

    announce("Measuring the fitted model")
    bench.use(fitted)
    after = Harm()
    after.add(bench.normalizer, unseen)
    tried = len(untaught), wrong_before, len(misread(bench.normalizer, untaught))
    return Adapted(fitted, before, after, tried, still_wrong(bench.normalizer, verdicts))


def _split(items: list[Item]) -> tuple[list[Item], list[Item]]:
    """Those to measure on, and those to learn from."""
    sample = Random(0).sample(items, min(len(items), MOST_POSTS))
    return sample[: len(sample) // KEPT_BACK], sample[len(sample) // KEPT_BACK :]


def _with_rarities(posts: list[str], odd_tokens: OddTokens) -> Iterator[str]:
    """Stand-ins for the rare tokens that were taken out, each made of two shared ones."""
    rng, odd = Random(0), odd_tokens(posts)
    for post in posts:
        tokens = post.split()
        for own in [token for token in tokens if token in odd]:
            other = rng.choice(rng.choice(posts).split() if rng.random() < 0.5 else tokens)
            rarity = other[: rng.randint(1, len(other))] + own[rng.randrange(len(own)) :]
            tokens.insert(rng.randint(0, len(tokens)), rarity)
        yield " ".join(tokens)


def _reminders(examples: Examples, own: list[Post]) -> list[TrainingPost]:
    rng, codes = examples.rng, known_codes()
    codes += codes[:1] * 2 * len(codes)
    posts = [Post(sentence(code, rng), code) for code in rng.choices(codes, k=REMINDERS // 2)]
    return [
        *examples.sparse(posts, REMINDERS),
        *examples.dense(posts, REMINDERS // 3),
        *examples.odd(posts, REMINDERS // 2),
        *examples.sparse(own, OWN_ATTACKS),
    ]

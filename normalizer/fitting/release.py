"""`make fit`: the shipped parameters, from a folder of honest corpora and the attack generator."""

import argparse
import json
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import torch
from rich.console import Console

from normalizer.build.parts import word_list
from normalizer.fitting.costs import fit_costs
from normalizer.fitting.examples import Example, Examples, Post
from normalizer.fitting.honest_text import OddTokens, fit_honest
from normalizer.fitting.judging import Trainee, untrained
from normalizer.fitting.sentences import sentence
from normalizer.fitting.workbench import TrainingSet, Workbench, joined
from normalizer.languages import known_codes
from normalizer.tables.parameters import SHIPPED, Arrays, Fitted, costs_from, save_parameters
from normalizer.tables.word_list import WordList

STARTING_COSTS = Path(__file__).with_name("starting_costs.json")
SEED = 0
# For each honest post: how many of each kind of made-up post, and what each weighs.
SPARSE, DENSE, ODD, RELATIVES = (0.9, 1.0), (0.3, 0.5), (1.1, 0.6), (0.15, 0.15)
# A small domain's posts weigh more, as if it had this many, but no more than so much each.
FULL_DOMAIN, MOST_WEIGHT = 20_000, 5
# Made-up sentences for each language but the first, whose corpora are small or missing.
SENTENCES = 2500
EPOCHS, RATE = 30, 4e-3
# Strong, since the judge must also be right about domains that it has not seen.
WEIGHT_DECAY = 0.5

log = Console(stderr=True, log_path=False).log


class Fold(NamedTuple):
    """Posts, and a model of honest text that has not seen them."""

    honest: Arrays
    examples: list[Example]


def read_corpora(folder: Path) -> dict[str, list[Post]]:
    rows = {
        path.stem: map(json.loads, path.read_bytes().splitlines()) for path in sorted(folder.glob("*.jsonl"))
    }
    return {
        name: [Post(row["text"], row.get("language", "en")) for row in each] for name, each in rows.items()
    }


def folds(listed: WordList, corpora: dict[str, list[Post]]) -> Iterator[Fold]:
    """Half of each domain is met as a domain that the model has never seen, and half as one that it has."""
    odd_tokens, examples = OddTokens(listed), Examples(listed, SEED)
    halves = {
        name: [[post for post in posts if zlib.crc32(post.text.encode()) % 2 == half] for half in (0, 1)]
        for name, posts in corpora.items()
    }
    seen = {
        name: [(odd_tokens(post.text for post in half), len(half)) for half in both]
        for name, both in halves.items()
    }
    whole = {name: (first + second, len(corpora[name])) for name, ((first, _), (second, _)) in seen.items()}
    of_first_halves = fit_honest([first for first, _ in seen.values()])
    for name, (first, second) in halves.items():
        weight = min(max(FULL_DOMAIN / len(corpora[name]), 1), MOST_WEIGHT)
        yield Fold(
            fit_honest([each for other, each in whole.items() if other != name]),
            _with_attacks(examples, first, weight),
        )
        yield Fold(of_first_halves, _with_attacks(examples, second, weight))
    made_up = [
        Post(sentence(code, examples.rng), code) for code in known_codes()[1:] for _ in range(SENTENCES)
    ]
    yield Fold(of_first_halves, _with_attacks(examples, made_up, 1))


def _with_attacks(examples: Examples, posts: list[Post], weight: float) -> list[Example]:
    made = [Example(post.text, post.text, weight, post.language) for post in posts]
    for make, (share, own_weight) in (
        (examples.sparse, SPARSE),
        (examples.dense, DENSE),
        (examples.odd, ODD),
        (examples.relatives, RELATIVES),
    ):
        made += [example._replace(weight=own_weight) for example in make(posts, round(share * len(posts)))]
    return made


def training_set_of(bench: Workbench, parts: list[Fold]) -> TrainingSet:
    training_set = []
    for honest, examples in parts:
        bench.use_honest(honest)
        training_set.append(bench.training_set(examples))
    return joined(training_set)


def fit_judge(training_set: TrainingSet) -> Arrays:
    torch.manual_seed(SEED)
    trainee = Trainee.for_training_set(training_set)
    trainee.learn(training_set, EPOCHS, RATE, WEIGHT_DECAY)
    return trainee.arrays()


def fit(corpora: dict[str, list[Post]]) -> Fitted:
    listed = word_list(known_codes())
    odd_tokens = OddTokens(listed)
    honest = fit_honest([(odd_tokens(post.text for post in posts), len(posts)) for posts in corpora.values()])
    fitted = Fitted(costs_from(json.loads(STARTING_COSTS.read_bytes())), honest, untrained())
    bench, parts = Workbench(listed, fitted), list(folds(listed, corpora))

    log("Fitting the costs")
    # The odd folds share the model that was fitted on the other halves.
    unseen = [example for _, made in [*parts[1::2], parts[-1]] for example in made]
    fitted = fitted._replace(costs=fit_costs(bench, fitted._replace(honest=parts[1].honest), unseen, log))
    log("Training the judge")
    bench.use(fitted)
    return fitted._replace(judge=fit_judge(training_set_of(bench, parts)))


def main() -> None:
    parser = argparse.ArgumentParser(prog="make fit", description=__doc__)
    parser.add_argument(
        "corpora", type=Path, help="a folder with a JSON Lines file of `text` for each domain"
    )
    parser.add_argument("--output", type=Path, default=SHIPPED)
    parser.add_argument("--leave-out", action="append", default=[], metavar="DOMAIN")
    options = parser.parse_args()
    corpora = {
        name: posts for name, posts in read_corpora(options.corpora).items() if name not in options.leave_out
    }
    if len(corpora) < 2:
        parser.error(f"{options.corpora} must hold the files of two or more domains; see docs/fitting.md")
    torch.set_num_threads(1)
    save_parameters(fit(corpora), options.output)
    log(f"Wrote {options.output}")


if __name__ == "__main__":
    main()

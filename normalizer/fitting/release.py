"""`make fit`: the shipped parameters, from a folder of honest corpora and the attack generator."""

import argparse
import json
import sys
import zlib
from pathlib import Path
from random import Random
from typing import NamedTuple

import torch
from rich.console import Console

from normalizer.build.parts import word_list
from normalizer.errors import NormalizerError
from normalizer.feature_check import feature_names
from normalizer.fitting.calibration import as_traffic, calibrate
from normalizer.fitting.corpora import MANIFEST, Corpus, read_corpora
from normalizer.fitting.costs import fit_costs
from normalizer.fitting.covers import Covered, covered_posts, user_names
from normalizer.fitting.doubts import fit_doubts
from normalizer.fitting.examples import Example, Examples, Post
from normalizer.fitting.honest_text import OddTokens, fit_honest
from normalizer.fitting.judging import Trainee, TrainingSet, joined, untrained
from normalizer.fitting.syllables.fit import write_fit
from normalizer.fitting.workbench import Workbench
from normalizer.languages import SYLLABLE_FOLDER, known_codes
from normalizer.placing import check_output
from normalizer.tables.parameters import SHIPPED, Arrays, Fitted, Trained, costs_from, save_parameters
from normalizer.tables.word_list import WordList

STARTING_COSTS = Path(__file__).with_name("starting_costs.json")
SEED = 0
# For each honest post: how many of each kind of made-up post, and what each weighs.
SPARSE, DENSE, ODD, RELATIVES = (0.5, 1.3), (0.25, 0.8), (0.6, 1.8), (0.12, 0.8)
# For each post with a term of its own, and for each with a word that no list has.
IN_PLACE, NAMESAKES = (3.0, 1.6), (0.7, 0.05)
COVERED, NAMES = 0.4, 0.15
# A small domain's posts weigh more, as if it had this many, but no more than so much each.
FULL_DOMAIN, MOST_WEIGHT = 20_000, 5
# The domains are left out of the model of honest text in so many groups.
GROUPS = 4
# Attacked posts from which the doubts are learned.
LATTICES = 24_000
# Those on which a change of a single cost is tried.
DENSE_TRIALS, SPARSE_TRIALS = 8000, 4000
EPOCHS, SPOTTER_EPOCHS, RATE = 10, 8, 4e-3
# Strong, since the judge must also be right about domains that it has not seen.
WEIGHT_DECAY, DROPOUT = 0.5, 0.03

log = Console(stderr=True, log_path=False).log


class Fold(NamedTuple):
    """Posts, and a model of honest text that has not seen them."""

    honest: Arrays
    examples: list[Example]
    covered: list[Covered]
    names: list[Covered]


def folds(listed: WordList, corpora: dict[str, Corpus]) -> tuple[Arrays, list[Fold]]:
    """The model of all honest text; and folds, in which half of each domain is met as a new domain."""
    odd_tokens, examples = OddTokens(listed), Examples(listed, SEED)
    halves = [
        [[post for post in posts if zlib.crc32(post.text.encode()) % 2 == half] for half in (0, 1)]
        for _, posts in corpora.values()
    ]
    seen = [[(odd_tokens(post.text for post in half), len(half)) for half in both] for both in halves]
    whole = [(first + second, count + more) for (first, count), (second, more) in seen]
    groups = min(GROUPS, len(corpora))
    models = [
        fit_honest([domain for place, domain in enumerate(whole) if place % groups != group])
        for group in range(groups)
    ]
    models.append(fit_honest([first for first, _ in seen]))
    parts = [Fold(model, [], [], []) for model in models]
    for place, (first, second) in enumerate(halves):
        weight = min(max(FULL_DOMAIN / (len(first) + len(second)), 1), MOST_WEIGHT)
        _add(parts[place % groups], examples, first, weight)
        _add(parts[-1], examples, second, weight)
    return fit_honest(whole), parts


def _add(fold: Fold, examples: Examples, posts: list[Post], weight: float) -> None:
    made = [Example(post.text, post.text, weight, post.language, is_real=True) for post in posts]
    fold.covered.extend(Covered(post.text, weight=weight) for post in posts[::2])
    codes = known_codes()
    posts = [post for post in posts if post.language in codes]
    for make, own, (share, own_weight) in (
        (examples.sparse, posts, SPARSE),
        (examples.in_place, examples.with_terms(posts), IN_PLACE),
        (examples.namesakes, examples.with_strangers(posts), NAMESAKES),
        (examples.dense, posts, DENSE),
        (examples.odd, posts, ODD),
        (examples.relatives, posts, RELATIVES),
    ):
        made += [example._replace(weight=own_weight) for example in make(own, round(share * len(own)))]
    fold.examples.extend(made)
    fold.covered.extend(
        Covered(each.typed) for each in made[::6] if each.typed == each.clean and not each.is_real
    )
    fold.covered.extend(covered_posts(examples, posts, round(COVERED * len(posts))))
    fold.names.extend(user_names(examples, round(NAMES * len(posts))))


def trained(training_set: TrainingSet, epochs: int) -> Trainee:
    torch.manual_seed(SEED)
    trainee = Trainee.for_training_set(training_set)
    trainee.learn(training_set, epochs, RATE, WEIGHT_DECAY, DROPOUT)
    return trainee


def starting_point(corpora: dict[str, Corpus], honest: Arrays) -> Fitted:
    starting, blank = json.loads(STARTING_COSTS.read_bytes()), Trained([], untrained())
    limits, costs = starting["limits"], starting["costs"]
    sections = {name: limits.get(name, {}) | costs.get(name, {}) for name in limits | costs}
    digests = {name: corpus.digest for name, corpus in corpora.items()}
    return Fitted(digests, costs_from(sections), starting["doubts"], honest, blank, blank)


def with_trained_lattice(bench: Workbench, fitted: Fitted, examples: list[Example]) -> Fitted:
    """The doubts and the single costs, each in the light of the other."""
    # Honest posts are left to the judge, which can turn a repair down, but can make none itself.
    attacked = [example for example in examples if example.typed != example.clean]
    Random(SEED).shuffle(attacked)
    trials = [each for each in attacked if each.is_dense][:DENSE_TRIALS]
    trials += [each for each in attacked if not each.is_dense][:SPARSE_TRIALS]
    sections = json.loads(STARTING_COSTS.read_bytes())["costs"]
    names = [(section, name) for section, own in sections.items() for name in own]
    bench.use_doubts(doubts := fit_doubts(bench, fitted.doubts, attacked[:LATTICES]))
    bench.use_costs(costs := fit_costs(bench, names, trials))
    bench.use_doubts(doubts := fit_doubts(bench, doubts, attacked[:LATTICES]))
    return fitted._replace(costs=costs, doubts=doubts)


def fit(corpora: dict[str, Corpus]) -> Fitted:
    log("Making the examples")
    listed = word_list(known_codes())
    honest, parts = folds(listed, corpora)
    fitted = starting_point(corpora, honest)
    bench = Workbench(listed, fitted._replace(honest=parts[-1].honest))

    log("Training the costs")
    fitted = with_trained_lattice(bench, fitted, parts[-1].examples)

    log("Reading the examples")
    repairs, traffic, suspicions = [], [], []
    for part in parts:
        bench.use_honest(part.honest)
        graded = bench.graded(part.examples)
        repairs.append(graded.training_set(part.examples))
        traffic.append(as_traffic(graded, part.examples))
        suspicions += [bench.suspicions(part.covered), bench.suspicions(part.names, are_names=True)]

    log("Training the judge and the spotter")
    names, judge = feature_names(bench.module), trained(joined(repairs), EPOCHS)
    # In all folds but the last, the model of honest text has not seen the domain.
    calibrate(judge, joined(traffic[:-1]))
    return fitted._replace(
        judge=Trained(names["judge"], judge.arrays()),
        spotter=Trained(names["spotter"], trained(joined(suspicions), SPOTTER_EPOCHS).arrays()),
    )


def main() -> None:
    parser = argparse.ArgumentParser(prog="make fit", description=__doc__)
    parser.add_argument(
        "corpora", type=Path, help="a folder with a JSON Lines file of `text` for each domain"
    )
    parser.add_argument("--manifest", type=Path, default=MANIFEST, help="names the files, with their digests")
    parser.add_argument("--output", type=Path, default=SHIPPED)
    parser.add_argument("--leave-out", action="append", default=[], metavar="DOMAIN")
    options = parser.parse_args()
    torch.set_num_threads(1)
    try:
        check_output(options.output)
        corpora = read_corpora(options.corpora, options.manifest)
        if unknown := set(options.leave_out) - corpora.keys():
            parser.error(f"{options.manifest} has no domain {min(unknown)}")
        corpora = {name: corpus for name, corpus in corpora.items() if name not in options.leave_out}
        if len(corpora) < 2:
            parser.error("a fit needs two or more domains; see docs/fitting.md")
        save_parameters(fit(corpora), options.output)
        if write_fit(corpora, folder := options.output.with_name(SYLLABLE_FOLDER.name)):
            log(f"Wrote the counts and the judge for Chinese and Korean to {folder}")
    except (NormalizerError, OSError) as error:
        sys.exit(f"make fit: {error}")
    log(f"Wrote {options.output}")


if __name__ == "__main__":
    main()

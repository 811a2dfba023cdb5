"""`make fit`: the shipped parameters, from a folder of honest corpora and the attack generator."""

import argparse
import sys
import zlib
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import torch
from rich.console import Console

from normalizer.build.parts import word_list
from normalizer.build.tables.parameters import SHIPPED, Fitted, Trained, save_parameters
from normalizer.build.tables.word_list import WordList
from normalizer.data.language_files import SYLLABLE_FOLDER, known_codes
from normalizer.errors import NormalizerError
from normalizer.placing import check_output
from normalizer.training.calibration import as_traffic, calibrate
from normalizer.training.corpora import MANIFEST, Corpus, read_corpora, without
from normalizer.training.doubts import Lesson, fit_doubts, lessons_of
from normalizer.training.examples import OTHER_LANGUAGE, Examples, Post, TrainingPost
from normalizer.training.honest_text import OddTokens, fit_honest
from normalizer.training.judging import Trainee, TrainingSet, joined, untrained
from normalizer.training.scoring import ScorerTrainee, blank_scorer, steps_of
from normalizer.training.sentences import sentence
from normalizer.training.syllables.fit import write_fit
from normalizer.training.workbench import Workbench

FOLDS = 3
# A small corpus's posts weigh more, as if it had this many, but no more than so much each.
FULL_CORPUS, MOST_WEIGHT = 20_000, 4
# Sentences of each language in each cell.
MADE_UP = 60
# The doubts are learned from so many attacked posts of each cell.
LATTICES = 4000
EPOCHS, RATE = 12, 4e-3
# Strong, since the judge must also be right about domains that it has not seen.
WEIGHT_DECAY, DROPOUT = 0.3, 0.03

log = Console(stderr=True, log_path=False).log


class FoldCell(NamedTuple):
    """Posts that are kept from the same folds. A fold is a scorer and a model of honest text."""

    stranger: int  # the fold that sees nothing of their domains
    reader: int  # the fold that reads them for the judge: for half of a domain, that one

    def teaches(self) -> list[int]:
        return [fold for fold in range(FOLDS) if fold not in self]


def cells_of(corpora: dict[str, Corpus]) -> dict[FoldCell, dict[str, list[Post]]]:
    """By cell and corpus."""
    domains = defaultdict[str, list[tuple[str, Post]]](list)
    for name, corpus in corpora.items():
        for post in corpus.posts:
            domains[post.domain].append((name, post))
    cells = defaultdict[FoldCell, dict[str, list[Post]]](lambda: defaultdict(list))
    for place, posts in enumerate(sorted(domains.values(), key=len)):
        for name, post in posts:
            step = (0, 0, 1, 2)[zlib.crc32(post.text.encode()) % 4]
            cells[FoldCell(place % FOLDS, (place + step) % FOLDS)][name].append(post)
    return cells


def examples_of(
    listed: WordList, corpora: dict[str, Corpus], seed: int
) -> tuple[dict[FoldCell, list[TrainingPost]], list[Fitted]]:
    """The examples; and for each fold, and last for the release, a start with its model of honest text."""
    cells, generator, odd_tokens = cells_of(corpora), Examples(listed, seed), OddTokens(listed)
    examples = dict[FoldCell, list[TrainingPost]]()
    for cell, parts in cells.items():
        generator.draw_on([post.text for posts in parts.values() for post in posts])
        # Every fold must know every language, even one that has a single corpus or none.
        made_up = [(sentence(code, generator.rng), code) for code in known_codes() * MADE_UP]
        examples[cell] = [TrainingPost(text, text, 1, code) for text, code in made_up]
        for name, posts in parts.items():
            weight = min(max(FULL_CORPUS / len(corpora[name].posts), 1), MOST_WEIGHT)
            examples[cell] += generator.all_kinds(posts, weight)
        generator.rng.shuffle(examples[cell])

    digests = {name: corpus.digest for name, corpus in corpora.items()}
    scorer = blank_scorer(known_codes())
    starts = []
    for fold in range(FOLDS + 1):
        seen = [parts for cell, parts in cells.items() if fold not in cell]
        texts = [[post.text for parts in seen for post in parts.get(name, ())] for name in corpora]
        honest = fit_honest([(odd_tokens(each), len(each)) for each in texts if each])
        starts.append(Fitted(digests, scorer, {}, honest, Trained([], untrained())))
    return examples, starts


def with_scorers(
    bench: Workbench, examples: dict[FoldCell, list[TrainingPost]], starts: list[Fitted]
) -> list[Fitted]:
    codes = [*known_codes(), OTHER_LANGUAGE]
    steps = [
        (step, cell.teaches())
        for cell, own in examples.items()
        for step in steps_of(bench.module, own, codes)
    ]
    trainee = ScorerTrainee(codes, FOLDS)
    trainee.learn(steps)
    trainee.add_last_table([step for step, _ in steps])
    return [start._replace(scorer=trainee.trained(fold)) for fold, start in enumerate(starts)]


def with_doubts(
    bench: Workbench, examples: dict[FoldCell, list[TrainingPost]], folds: list[Fitted]
) -> list[Fitted]:
    # Honest posts are left to the judge, which can turn a repair down, but can make none itself.
    lessons = list[Lesson]()
    for cell, own in examples.items():
        bench.use(folds[cell.reader])
        lessons += lessons_of(bench, [each for each in own if each.typed != each.clean][:LATTICES])
    doubts = fit_doubts(bench.module.decoder.search, lessons)
    return [fold._replace(doubts=doubts) for fold in folds]


def trained_judge(repairs: TrainingSet, traffic: TrainingSet, seed: int) -> Trainee:
    torch.manual_seed(seed)
    trainee = Trainee.for_training_set(repairs)
    trainee.learn(repairs, EPOCHS, RATE, WEIGHT_DECAY, DROPOUT)
    calibrate(trainee, traffic)
    return trainee


def fit(corpora: dict[str, Corpus], seed: int) -> Fitted:
    torch.manual_seed(seed)
    log("Making the examples")
    listed = word_list(known_codes())
    examples, folds = examples_of(listed, corpora, seed)
    bench = Workbench(listed, folds[-1])
    log("Training the scorer")
    folds = with_scorers(bench, examples, folds)
    log("Training the doubts")
    folds = with_doubts(bench, examples, folds)

    log("Reading the examples")
    repairs, traffic = [], []
    for cell, own in examples.items():
        bench.use(folds[cell.reader])
        graded = bench.graded(own)
        repairs.append(graded.training_set(own))
        if cell.reader == cell.stranger:
            traffic.append(as_traffic(graded, own))
    log("Training the judge")
    judge = trained_judge(joined(repairs), joined(traffic), seed)
    return folds[-1]._replace(judge=Trained(bench.feature_names, judge.arrays()))


def main() -> None:
    parser = argparse.ArgumentParser(prog="make fit", description=__doc__)
    parser.add_argument(
        "corpora", type=Path, help="a folder with a JSON Lines file of `text` for each domain"
    )
    parser.add_argument("--manifest", type=Path, default=MANIFEST, help="names the files, with their digests")
    parser.add_argument("--output", type=Path, default=SHIPPED)
    parser.add_argument(
        "--leave-out", action="append", default=[], metavar="DOMAIN", help="or a language's code"
    )
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    torch.set_num_threads(1)
    # Gradients that are all but zero would slow the processor by a third.
    torch.set_flush_denormal(True)
    try:
        check_output(options.output)
        corpora = without(read_corpora(options.corpora, options.manifest), options.leave_out)
        save_parameters(fit(corpora, options.seed), options.output)
        if write_fit(corpora, folder := options.output.with_name(SYLLABLE_FOLDER.name)):
            log(f"Wrote the counts and the judge for Chinese and Korean to {folder}")
    except (NormalizerError, OSError) as error:
        sys.exit(f"make fit: {error}")
    log(f"Wrote {options.output}")


if __name__ == "__main__":
    main()

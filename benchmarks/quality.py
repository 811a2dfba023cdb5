"""Repair and harm by the project's own attack generator: `python -m benchmarks.quality FOLDER`.

FOLDER has a JSON Lines file of honest posts for each domain, none of which the model was fitted on. A post
with a `language` counts for that language. This prints the tables of the docs, and draws the trade-off.
"""

import argparse
import tomllib
from collections import Counter
from itertools import pairwise
from pathlib import Path
from statistics import mean

import numpy as np
import torch
from matplotlib.figure import Figure

from normalizer import Normalizer
from normalizer.build.parts import word_list
from normalizer.build.tables.parameters import load_parameters
from normalizer.catalog import DEFAULT_MIN_CONFIDENCE
from normalizer.data.language_files import known_codes, language
from normalizer.evaluation.harm import Harm
from normalizer.model.decoder.columns import Columns
from normalizer.training.calibration import ATTACKED_SHARE
from normalizer.training.corpora import MANIFEST, posts_in
from normalizer.training.examples import Examples, Post, TrainingPost
from normalizer.training.grading import Grade, words_of
from normalizer.training.workbench import Workbench

# Not the fit's.
SEED = 99
ATTACKS = 1000
CONFIDENCE_BANDS = (500, 700, 850, 950, 990, 1000)
THRESHOLDS = sorted({0.05, 0.1, 0.2, 0.3, 0.5, 0.7, 0.9, 0.97, 0.99, DEFAULT_MIN_CONFIDENCE})


def wrong_words(text: str, clean: str) -> int:
    got, meant = Counter(words_of(text)), Counter(words_of(clean))
    return min(max((meant - got).total(), (got - meant).total()), meant.total())


def damage_undone(normalizer: Normalizer, examples: list[TrainingPost]) -> float:
    results = normalizer([example.typed for example in examples])
    after = sum(wrong_words(result.text, each.clean) for result, each in zip(results, examples, strict=True))
    return 1 - after / sum(wrong_words(each.typed, each.clean) for each in examples)


def harm_to(normalizer: Normalizer, posts: list[Post]) -> Harm:
    harm = Harm()
    harm.add(normalizer, [post.text for post in posts])
    return harm


def by_language(normalizer: Normalizer, examples: Examples, posts: list[Post]) -> None:
    print("| Language | One word attacked | Whole post attacked | Honest posts | Changed | Gain a term |")
    print("|---|--:|--:|--:|--:|--:|")
    for code in known_codes():
        if not (own := [post for post in posts if post.language == code]):
            continue
        sparse, dense = (
            damage_undone(normalizer, list(attack(own, ATTACKS)))
            for attack in (examples.sparse, examples.dense)
        )
        harm = harm_to(normalizer, own)
        print(
            f"| {language(code).name} (`{code}`) | {sparse:.2f} | {dense:.2f} | "
            f"{harm.posts:,} | {harm.percent_changed:.1f}% | {harm.gained_term} |"
        )


def separation(normalizer: Normalizer, honest: list[Post], attacked: list[TrainingPost]) -> None:
    low = np.sort([each.score for each in normalizer.signals([post.text for post in honest])])
    high = np.array([each.score for each in normalizer.signals([example.typed for example in attacked])])
    area = (low.searchsorted(high, "left") + low.searchsorted(high, "right")).mean() / 2 / len(low)
    print(f"Score: area under the ROC curve {area:.3f}; mean of honest posts {low.mean():.4f}")
    for least in (0.5, 0.9):
        print(
            f"  from {least}: {(high >= least).mean():.1%} of attacked, {(low >= least).mean():.2%} of honest"
        )


def calibration(parameters: Path | None, posts: list[Post]) -> None:
    """Of the repairs that the judge gives about so much confidence, how many are right."""
    fitted, listed = load_parameters(parameters), word_list(known_codes())
    bench, examples = Workbench(listed, fitted), Examples(listed, SEED)
    examples.draw_on([post.text for post in posts])
    posts = [post for post in posts if post.language in known_codes()]
    attacks = round(len(posts) * ATTACKED_SHARE / (1 - ATTACKED_SHARE))
    mixed = [TrainingPost(post.text, post.text, language=post.language) for post in posts]
    mixed += [*examples.sparse(posts, attacks * 3 // 4), *examples.dense(posts, attacks // 4)]
    features, opens_company, grades, _ = bench.graded(mixed)
    (columns := Columns()).add_block("", " ".join(bench.feature_names), features.long().t())
    confidences = bench.module.decoder.judge.network(columns, opens_company.cumsum(0))
    is_right = grades <= Grade.RIGHT_TERM
    print(f"| Confidence, with {ATTACKED_SHARE:.0%} of the posts attacked | Repairs | Right |\n|---|--:|--:|")
    for low, high in pairwise(CONFIDENCE_BANDS):
        band = is_right[(confidences >= low) & (confidences < high)]
        print(f"| {low / 1000} to {high / 1000} | {len(band):,} | {band.float().mean():.0%} |")


def trade_off(domains: list[list[Post]], attacks: dict[str, list[TrainingPost]], path: Path) -> None:
    changed, undone = [], {name: list[float]() for name in attacks}
    for threshold in THRESHOLDS:
        normalizer = Normalizer.load(min_confidence=threshold)
        changed.append(mean(harm_to(normalizer, posts).percent_changed for posts in domains))
        for name, examples in attacks.items():
            undone[name].append(damage_undone(normalizer, examples))

    figure = Figure(figsize=(7, 4.2), layout="constrained")
    axes, default = figure.add_subplot(), THRESHOLDS.index(DEFAULT_MIN_CONFIDENCE)
    for (name, shares), colour in zip(undone.items(), ("#0072B2", "#E69F00"), strict=True):
        axes.plot(changed, shares, "o-", color=colour, label=name)
        for threshold, place in zip(THRESHOLDS, zip(changed, shares, strict=True), strict=True):
            axes.annotate(f"{threshold:g}", place, xytext=(2, -12), textcoords="offset points", fontsize=7)
    axes.axvline(changed[default], color="#555555", linestyle=":", label=f"default, {DEFAULT_MIN_CONFIDENCE}")
    axes.set(xlabel="Honest posts changed, % (mean of the domains)", ylabel="Share of the damage undone")
    axes.set_title("Repair against harm, by ATN_MIN_CONFIDENCE")
    axes.legend(loc="lower right")
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--plot", type=Path, default=Path("docs/trade-off.png"))
    parser.add_argument("--parameters", type=Path, help="give only the calibration, of this fit")
    options = parser.parse_args()
    torch.set_num_threads(1)
    manifest = tomllib.loads(MANIFEST.read_text())
    corpora = {
        path: posts_in(path.read_bytes(), path.stem, manifest.get(path.stem, {}))
        for path in sorted(options.folder.glob("*.jsonl"))
    }
    posts = [post for each in corpora.values() for post in each]
    calibration(options.parameters, posts)
    if options.parameters:
        return
    normalizer, examples = Normalizer.load(), Examples(word_list(known_codes()), SEED)
    examples.draw_on([post.text for post in posts])
    by_language(normalizer, examples, posts)

    english = [post for post in posts if post.language == "en"]
    attacks = {
        "one word attacked": list(examples.sparse(english, 3 * ATTACKS)),
        "whole post attacked": list(examples.dense(english, 3 * ATTACKS)),
    }
    separation(normalizer, english, [example for each in attacks.values() for example in each])
    trade_off([each for each in corpora.values() if each[0].language == "en"], attacks, options.plot)


if __name__ == "__main__":
    main()

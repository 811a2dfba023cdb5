"""Trains the doubts over the lattice, by an averaged structured perceptron.

Each post's cheapest path is compared with the cheapest one that has as few wrong words as its lattice allows.
The doubts that only the first meets go up, and those that only the second meets go down.
"""

from collections.abc import Iterator, Sequence
from random import Random
from typing import NamedTuple

import torch
from torch import Tensor

from normalizer.build.tables.hash_tables import hashes_of
from normalizer.catalog import DEFENSES
from normalizer.model.decoder.search import Problem, Search
from normalizer.model.lexicon import words
from normalizer.model.schema import doubts
from normalizer.model.tensors.hashing import TextHashes
from normalizer.model.tensors.ranges import at, between, covered, marked, near, totals_before
from normalizer.model.text import chars
from normalizer.training.examples import TrainingPost
from normalizer.training.grading import words_of
from normalizer.training.workbench import POST_SALT, Workbench

EPOCHS = 12
# The most that a doubt moves in one step, and the uses in a step at which it moves half as far.
RATE, HALF_SPEED_USES = 3.0, 2
# A needless repair weighs less than a missed one: the judge can turn it down, but can make none itself.
NEEDLESS = 0.5
# What each wrong letter costs the second path, which is more than any word.
WRONG_LETTER = 400


class Lesson(NamedTuple):
    problem: Problem
    wrong_letters: Tensor  # by candidate


def fit_doubts(search: Search, lessons: Sequence[Lesson]) -> dict[str, list[int]]:
    weights, history, rng = torch.zeros(len(search.doubts), dtype=torch.float64), [], Random(0)
    for _ in range(EPOCHS):
        for problem, wrong_letters in rng.sample(lessons, len(lessons)):
            search.doubts = weights.round().long()
            penalties = WRONG_LETTER * at(wrong_letters, problem.lattice.targets)
            hoped = problem._replace(edge_costs=problem.edge_costs + penalties)
            made, _ = _uses(search, problem, wrong_letters)
            needed, is_mendable = _uses(search, hoped, wrong_letters)
            errors = (NEEDLESS * (made & ~needed) - 1.0 * (needed & ~made)) * is_mendable
            surplus = _shared(torch.bincount(problem.doubts_met, errors.double(), len(weights)))
            # A doubt below 0 would be a reward for changing more than is needed.
            weights = (weights + RATE * surplus / (surplus.abs() + HALF_SPEED_USES)).clamp_min_(0)
            history.append(weights)
    table = torch.stack(history[len(history) // 2 :]).mean(0).round().long().view(-1, doubts.LEVELS)
    names = (f"{defense} {kind}" for defense in DEFENSES for kind in doubts.NAMES)
    return {name: row for name, row in zip(names, table.tolist(), strict=False) if any(row)}


def _uses(search: Search, problem: Problem, wrong_letters: Tensor) -> tuple[Tensor, Tensor]:
    """By use of a defense: whether it is on a cheapest path, and whether that is right over all its range.

    Where no path is right, one wrong reading is no lesson against another.
    """
    (starts, ends, *_), lattice, _, merges, users, _ = problem
    edges, _, _ = search.cheapest(problem)
    is_chosen = marked(at(lattice.targets, edges), lattice.first_entry)
    is_wrong = is_chosen & (wrong_letters > 0)
    wrong_before = totals_before(marked(covered(starts[is_wrong], ends[is_wrong]), int(ends.max())))
    firsts = torch.cat([users, lattice.sources[merges]])
    lasts = torch.cat([users, lattice.targets[merges]])
    is_used = torch.cat([is_chosen[users], marked(edges, len(lattice.targets))[merges]])
    return is_used, between(wrong_before, starts[firsts], ends[lasts]) == 0


def _shared(surplus: Tensor) -> Tensor:
    """Each level also learns from those near it."""
    levels = torch.arange(doubts.LEVELS)
    nearness = 0.6 ** (levels - levels.unsqueeze(1)).abs().double()
    return (surplus.view(-1, doubts.LEVELS) @ (nearness / nearness.sum(1, keepdim=True))).view(-1)


def lessons_of(bench: Workbench, examples: Sequence[TrainingPost]) -> Iterator[Lesson]:
    word_hashes = hashes_of(bench.listed.texts[: bench.listed.writable_count])
    meant = [(post, word) for post, example in enumerate(examples) for word in words_of(example.clean)]
    # The lattice has a possessive as a word of its own.
    meant += [(post, part) for post, word in meant if word.endswith("'s") for part in (word[:-2], "'s")]
    right_keys = hashes_of([word for _, word in meant]) + POST_SALT * torch.tensor(
        [post for post, _ in meant]
    )

    for trace, posts in bench.traces(examples):
        spans, text = trace.spans, trace.spans.text
        starts, ends, word_ids, _, defenses = trace.problem.candidates
        is_unlisted = word_ids < words.FIRST_ORDINARY
        solids = totals_before(text.has(chars.SOLID))
        joined = TextHashes(spans.folded[text.has(chars.SOLID)]).of(solids[starts], solids[ends])
        repaired = torch.where(is_unlisted, joined, near(word_hashes, word_ids))
        hashes = torch.where(defenses == 0, spans.hashes.of(starts, ends), repaired)
        is_wrong = ~torch.isin(hashes + POST_SALT * at(posts, starts), right_keys)
        yield Lesson(trace.problem, is_wrong * between(solids, starts, ends))

"""Trains the token scorer, on raw text and generated attacks.

The judge must meet the scorer on text that it has not seen, and its odds must mean the same there. So
several tables of vectors are trained under one network, each without a part of the text. The table that is
shipped starts from their mean, and learns from all the text while the network stays as it is.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from random import Random
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from normalizer.build.tables.parameters import Arrays, Trained
from normalizer.model.pipeline import TextNormalizer
from normalizer.model.schema import doubts
from normalizer.model.tensors.ranges import at, following, near, owners, previous, runs
from normalizer.model.text import chars
from normalizer.model.text.batch import Batch
from normalizer.model.triage.scorer import Scorer, bag_scales, pooled, with_context
from normalizer.model.triage.token_rows import Describer, TokenRows
from normalizer.training.examples import OTHER_LANGUAGE, TrainingPost
from normalizer.training.workbench import POST_SALT, tensors_of

WIDTH, HIDDEN = 32, (64, 32)
POSTS_PER_STEP = 160
EPOCHS, LAST_EPOCHS = 3, 1
NETWORK_RATE, TABLE_RATE, WEIGHT_DECAY, DROPOUT = 4e-3, 0.12, 0.05, 0.15
# A row's first steps are short, or one sighting would decide what it says.
FIRST_SQUARES = 0.01
DISGUISE_WEIGHTS, LANGUAGE_WEIGHT = (0.7, 0.3, 0.3, 0.3), 0.3
UNLABELLED = -100
LARGEST = Scorer.LARGEST_VALUE / Scorer.VALUE_UNIT


class Step(NamedTuple):
    tokens: TokenRows
    # By token.
    disguises: Tensor  # [token, disguise]; see `doubts`
    languages: Tensor
    weights: Tensor


def blank_scorer(codes: Sequence[str]) -> Trained:
    """Enough to build a model, which then describes the tokens."""
    return ScorerTrainee([*codes, OTHER_LANGUAGE], 1).trained(0)


def _visible(module: TextNormalizer, texts: Sequence[str]) -> tuple[Batch, Tensor]:
    """As triage gets them, with a last post that has a token; and by post, whether it was disguised."""
    batch, first_boundaries = module.read_characters(*tensors_of([*texts, "."]))
    visible, _, was_disguised = module.visible(batch, first_boundaries, batch.boundaries[1:])
    visible.posts = batch.posts
    return visible, was_disguised


def _keys(text: Batch) -> Tensor:
    """By token: a number that is the same for the same token of the same post."""
    starts, ends = runs(~text.has(chars.SPACE))
    hashes = text.folded_hashes().of(starts, ends)
    return hashes + POST_SALT * at(text.posts, text.posts_at(starts))


def steps_of(module: TextNormalizer, examples: Sequence[TrainingPost], codes: list[str]) -> Iterator[Step]:
    """A token is disguised if the clean post lacks it."""
    for first in range(0, len(examples), POSTS_PER_STEP):
        part = examples[first : first + POSTS_PER_STEP]
        typed, was_disguised = _visible(module, [each.typed for each in part])
        tokens = module.triage.describer(typed, module.lexicon, was_disguised)
        is_disguised = ~torch.isin(_keys(typed), _keys(_visible(module, [each.clean for each in part])[0]))
        # The `i` of `s t u p i d` may also be a word of the post.
        is_disguised |= previous(is_disguised) & following(is_disguised) & (tokens.ends - tokens.starts == 1)
        languages, is_mixed, weights, gained = (
            near(torch.tensor(column), at(typed.posts, tokens.posts))
            for column in (
                [codes.index(each.language) for each in part],
                [each.is_mixed for each in part],
                [float(each.weight) for each in part],
                [len(each.typed.split()) - len(each.clean.split()) for each in part],
            )
        )
        languages.masked_fill_(is_mixed & ~is_disguised, UNLABELLED)
        disguises = (
            torch.stack([is_disguised, gained == 0, gained < 0, gained > 0], 1) & is_disguised[:, None]
        )
        yield Step(tokens, disguises.float(), languages, weights)


class ScorerTrainee:
    def __init__(self, codes: list[str], table_count: int) -> None:
        self.codes = codes
        self.layers = [
            nn.Linear(*pair) for pair in pairwise([5 * WIDTH, *HIDDEN, doubts.DISGUISES + len(codes)])
        ]
        self.tables = [torch.zeros([Describer.ROWS, WIDTH]) for _ in range(table_count)]
        self.squares = [torch.full([Describer.ROWS], FIRST_SQUARES) for _ in self.tables]

    def learn(self, steps: Sequence[tuple[Step, list[int]]]) -> None:
        """Each step comes with the tables that may see it."""
        parameters = [each for layer in self.layers for each in layer.parameters()]
        optimizer = torch.optim.AdamW(parameters, NETWORK_RATE, weight_decay=WEIGHT_DECAY, fused=True)
        schedule = torch.optim.lr_scheduler.OneCycleLR(
            optimizer, NETWORK_RATE, total_steps=EPOCHS * len(steps) + 1, pct_start=0.1, cycle_momentum=False
        )
        for epoch, place, left in _shuffled(len(steps), EPOCHS):
            step, tables = steps[place]
            optimizer.zero_grad()
            self._take(step, tables[(epoch + place) % len(tables)], left)
            optimizer.step()
            schedule.step()

    def add_last_table(self, steps: Sequence[Step]) -> None:
        self.tables.append(torch.stack(self.tables).mean(0))
        self.squares.append(torch.stack(self.squares).mean(0))
        for layer in self.layers:
            layer.requires_grad_(False)
        for _, place, left in _shuffled(len(steps), LAST_EPOCHS):
            self._take(steps[place], -1, left)

    def _take(self, step: Step, number: int, left: float) -> None:
        """Moves the table, and leaves the network's gradients."""
        table, tokens = self.tables[number], step.tokens
        vectors = (pooled(table, tokens.characters) + pooled(table, tokens.words)) / 256
        vectors = vectors.add_(at(table, tokens.own_rows)).requires_grad_()
        values = with_context(
            nn.functional.dropout(vectors.clamp(-LARGEST, LARGEST), DROPOUT), tokens.passages
        )
        for layer in self.layers[:-1]:
            values = nn.functional.hardtanh(layer(values), 0, LARGEST)
        values = self.layers[-1](values)
        losses = nn.functional.binary_cross_entropy_with_logits(
            values[:, : doubts.DISGUISES], step.disguises, reduction="none"
        ) @ torch.tensor(DISGUISE_WEIGHTS)
        losses += LANGUAGE_WEIGHT * nn.functional.cross_entropy(
            values[:, doubts.DISGUISES :], step.languages, reduction="none"
        )
        torch.autograd.backward(losses @ step.weights)

        # Adagrad, with one sum of squares for each row.
        assert vectors.grad is not None
        rows, gradients = _by_row(tokens, vectors.grad)
        squares = at(self.squares[number], rows) + gradients.square().mean(1)
        self.squares[number].index_copy_(0, rows, squares)
        rates = TABLE_RATE * min(1, 0.1 + 2 * left) * squares.rsqrt()
        table.index_copy_(0, rows, at(table, rows).addcmul_(gradients, rates.unsqueeze(1), value=-1))

    def trained(self, number: int) -> Trained:
        """With that table, in whole numbers."""
        table = (self.tables[number] * Scorer.VALUE_UNIT).round().clamp(-127, 127)
        arrays: Arrays = {"table": table.to(torch.int8).numpy()}
        for place, layer in enumerate(self.layers):
            weights = layer.weight.data.t() * Scorer.WEIGHT_UNIT
            # The half makes a rounding of the model's floor.
            biases = (layer.bias.data * Scorer.VALUE_UNIT + 0.5) * Scorer.WEIGHT_UNIT
            arrays[f"weights_{place}"] = weights.round().int().contiguous().numpy()
            arrays[f"biases_{place}"] = biases.round().int().numpy()
        return Trained(self.codes, arrays)


def _shuffled(count: int, epochs: int) -> Iterable[tuple[int, int, float]]:
    """The epoch, a place, and the share of the training that is left."""
    for epoch in range(epochs):
        for done, place in enumerate(Random(epoch).sample(range(count), count), epoch * count):
            yield epoch, place, 1 - done / (epochs * count)


def _by_row(tokens: TokenRows, gradients: Tensor) -> tuple[Tensor, Tensor]:
    """The rows that the tokens use, and the gradient of each. Autograd's sparse ones cost five times this."""
    count, sources = len(gradients), [gradients]
    keys = [tokens.own_rows << 32 | torch.arange(count)]
    for bags in (tokens.characters, tokens.words):
        sizes = bags.first_items.diff()
        keys.append((bags.rows.long() << 32 | (owners(sizes) + count * len(sources)).unsqueeze(1)).view(-1))
        sources.append(gradients * (near(bag_scales(), sizes) / 256).unsqueeze(1))
    ordered = torch.from_numpy(np.sort(torch.cat(keys).numpy()))
    rows, uses = torch.unique_consecutive(ordered >> 32, return_counts=True)
    return rows, torch.embedding_bag(torch.cat(sources), ordered & 0xFFFFFFFF, uses.cumsum(0) - uses)[0]

"""Gives each repair a confidence: the chance that it was a disguise, and that it is read right."""

from collections.abc import Sequence
from typing import Final

import torch
from torch import Tensor, nn

from normalizer.decoder.features import Features
from normalizer.decoder.proposers import CutDefense, WordDefense, bits_of, of_kind
from normalizer.decoder.repairs import Repairs
from normalizer.decoder.search import Path, is_deliberate
from normalizer.decoder.spans import Spans
from normalizer.lexicon import words
from normalizer.lexicon.lexicon import has_trait
from normalizer.model.tables import Layers, Tables
from normalizer.tensors.ranges import at, find, following, previous, sum_by


def compressed(features: Tensor) -> Tensor:
    """Signed square roots in sixteenths, so that counts and costs share a scale."""
    return (features.abs() << 8).double().sqrt_().floor_().mul_(features.sign())


class Network(nn.Module):
    """Three layers. Every value is a whole number, which doubles multiply and add exactly in any order."""

    # Weights and hidden values count in these parts of 1.
    WEIGHT_UNIT: Final[int] = 1 << 12
    VALUE_UNIT: Final[int] = 1 << 8
    # Beyond this, a number tells it no more.
    LARGEST_FEATURE: Final[int] = 600
    LARGEST_LOGIT: Final[int] = 8 * VALUE_UNIT

    def __init__(self, layers: Layers) -> None:
        super().__init__()
        self.weights = [weights.double() for weights in layers.weights]
        self.biases = [biases.double() for biases in layers.biases]
        self.inputs = compressed(torch.arange(-self.LARGEST_FEATURE, self.LARGEST_FEATURE + 1))
        logits = torch.arange(-self.LARGEST_LOGIT, self.LARGEST_LOGIT + 1).double() / self.VALUE_UNIT
        # Only a rule is ever certain.
        self.thousandths = (1000 * logits.sigmoid()).round().long().clamp(max=999)

    def forward(self, features: Tensor) -> Tensor:
        values = at(self.inputs, features.view(-1) + self.LARGEST_FEATURE).view_as(features)
        for layer in range(3):
            values = torch.addmm(
                self.biases[layer], values.relu_() if layer > 0 else values, self.weights[layer]
            )
            values = values.div_(self.WEIGHT_UNIT).floor_()
        return at(
            self.thousandths,
            values.view(-1).long().add_(self.LARGEST_LOGIT).clamp_(0, 2 * self.LARGEST_LOGIT),
        )


class Judge(nn.Module):
    # A term that we make up gets someone banned, so the odds must be this many times better to write one.
    TERM_ODDS: Final[float] = 1.5
    # An ordinary word that costs at most this much more is as near to a slip as the term is.
    NEAR_TIE: Final[int] = 8

    def __init__(self, tables: Tables, defenses: Sequence[WordDefense]) -> None:
        super().__init__()
        self.cutters = bits_of(of_kind(defenses, CutDefense))
        self.features = Features(bits_of(defenses))
        self.network = Network(tables.judge.layers)

    def forward(
        self, spans: Spans, path: Path, leads: Tensor, min_confidence: float
    ) -> tuple[Tensor, Tensor]:
        """By word of the path: the confidence in thousandths, and whether it is sure enough to be written.

        `leads` are by span: how far its language is ahead of the next.
        """
        defenses = path.chosen.defenses | self.cutters * (path.needs_space | following(path.needs_space))
        confidences, rows = torch.full_like(defenses, 1000), find(defenses)
        if rows.size(0) == 0:
            return confidences, defenses == 0
        repairs = Repairs(spans, path, rows)
        is_slip = ~is_deliberate(spans, repairs.starts, repairs.ends)
        word_ids = path.chosen.words
        is_familiar = has_trait(spans.lexicon, word_ids, words.ESTABLISHED) | (word_ids == words.NUMBER)
        is_familiar |= path.chosen.starts == path.chosen.ends
        follows_familiar = at(previous(is_familiar, 1), at(rows, repairs.first_words))
        precedes_familiar = at(is_familiar, at(rows, repairs.end_words - 1) + 1)
        given = {
            "is_slip": is_slip,
            "after_familiar": follows_familiar,
            "before_familiar": precedes_familiar,
            "language_lead": at(leads, at(spans.span_indexes, repairs.starts)),
        }
        columns = self.features(spans, path, repairs, at(defenses, rows), given)
        judged = self.network(columns.matrix(self.network.LARGEST_FEATURE))

        is_term = has_trait(spans.lexicon, repairs.words.words, words.SENSITIVE)
        has_term = sum_by(repairs.owners, is_term, repairs.count()) > 0
        odds = self.TERM_ODDS * min_confidence
        needed = torch.where(
            has_term, round(1000 * odds / (odds + 1 - min_confidence)), round(1000 * min_confidence)
        )
        # A slip alone writes a term only among words of its language, and if no ordinary word is as near.
        is_tie = (
            sum_by(repairs.owners, is_term & (at(path.margins[:, 2], rows) < self.NEAR_TIE), repairs.count())
            > 0
        )
        is_alone = at(torch.bincount(repairs.passages), repairs.passages) == 1
        is_ruled_out = is_slip & (is_tie | has_term & is_alone & ~(follows_familiar & precedes_familiar))
        is_sure = (defenses == 0).scatter_(0, rows, at((judged >= needed) & ~is_ruled_out, repairs.owners))
        return confidences.scatter_(0, rows, at(judged, repairs.owners)), is_sure

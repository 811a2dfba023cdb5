"""Gives each repair a confidence: the chance that it was a disguise, and that it is read right."""

from collections.abc import Sequence
from typing import Final

import torch
from torch import Tensor, nn

from normalizer.decoder.features import Features, sums_by
from normalizer.decoder.proposers import CutDefense, WordDefense, bits_of, of_kind
from normalizer.decoder.repairs import HonestTokens, Repairs, sums_between
from normalizer.decoder.search import Path, is_deliberate
from normalizer.decoder.spans import Spans
from normalizer.lexicon import words
from normalizer.lexicon.lexicon import has_trait
from normalizer.model.parameters import JudgeCosts
from normalizer.model.tables import Layers, Tables
from normalizer.tensors.ranges import at, expand, find, following, marked, sum_by


def compressed(features: Tensor) -> Tensor:
    """Signed square roots in sixteenths, so that counts and costs share a scale."""
    return (features.abs() << 8).double().sqrt_().floor_().mul_(features.sign())


class Network(nn.Module):
    """Three layers. Every value is a whole number, which doubles multiply and add exactly in any order."""

    # Weights and hidden values count in these parts of 1.
    WEIGHT_UNIT: Final[int] = 1 << 12
    VALUE_UNIT: Final[int] = 1 << 8
    LARGEST_LOGIT: Final[int] = 8 * VALUE_UNIT

    def __init__(self, layers: Layers) -> None:
        super().__init__()
        self.weights = [weights.double() for weights in layers.weights]
        self.biases = [biases.double() for biases in layers.biases]
        self.largest_feature = Features.LARGEST
        self.inputs = compressed(torch.arange(-Features.LARGEST, Features.LARGEST + 1))
        logits = torch.arange(-self.LARGEST_LOGIT, self.LARGEST_LOGIT + 1).double() / self.VALUE_UNIT
        # Only a rule is ever certain.
        self.thousandths = (1000 * logits.sigmoid()).round().long().clamp(max=999)

    def forward(self, features: Tensor) -> Tensor:
        values = at(self.inputs, features.view(-1) + self.largest_feature).view_as(features)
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
    costs: JudgeCosts

    def __init__(self, tables: Tables, defenses: Sequence[WordDefense]) -> None:
        super().__init__()
        self.costs = tables.costs.judge
        self.cutters = bits_of(of_kind(defenses, CutDefense))
        self.honest_tokens = HonestTokens(self.costs.odd_token)
        self.features = Features()
        self.network = Network(tables.judge)

    def forward(self, spans: Spans, path: Path, leads: Tensor) -> Tensor:
        """By word of the path, in thousandths; -1 where a repair is ruled out. `leads` are the languages'."""
        defenses = path.chosen.defenses | self.cutters * (path.needs_space | following(path.needs_space))
        confidences = torch.full_like(defenses, 1000)
        rows = find(defenses)
        if rows.size(0) == 0:
            return confidences
        repairs = Repairs(spans, path, rows)
        honest = self.honest_tokens(spans)
        typed = sums_between(honest, repairs.first_tokens, repairs.end_tokens)
        gains = typed[:, 0] - sum_by(repairs.owners, repairs.words.costs, repairs.count())
        rivals = self._rival_explanations(spans, repairs, honest, gains)
        lead = at(leads, at(spans.span_indexes, repairs.starts))
        verdicts = torch.cat([rivals, torch.stack([gains, lead], 1)], 1)
        judged = self.network(self.features(spans, path, repairs, at(defenses, rows), typed, verdicts))

        # Where only the spelling speaks for a repair, two things overrule the network: an honest explanation
        # that is better as a whole, and an innocent word that fits nearly as well as the term.
        is_slip = ~is_deliberate(spans, repairs.starts, repairs.ends)
        is_tie = has_trait(spans.lexicon, repairs.words.words, words.SENSITIVE)
        is_tie &= at(path.margins[:, 2], rows) < self.costs.near_tie
        is_ruled_out = is_slip & (
            (rivals[:, :2].amin(1) < 0) | (sum_by(repairs.owners, is_tie, repairs.count()) > 0)
        )
        return confidences.scatter_(0, rows, at(judged.masked_fill_(is_ruled_out, -1), repairs.owners))

    def _rival_explanations(self, spans: Spans, repairs: Repairs, honest: Tensor, gains: Tensor) -> Tensor:
        """By repair, of its passage: how far all repairs together beat an unlisted language, and notation;
        their gain; and how many unknown words and how much notation they leave unexplained.

        Each honest explanation is paid for once, and then finds its kind of token far less surprising.
        """
        count = spans.passage_count()
        is_repaired = marked(
            expand(repairs.first_tokens, repairs.end_tokens - repairs.first_tokens), honest.size(0)
        )
        oddities = torch.cat([honest[:, 1:3], honest[:, 1:3] * ~is_repaired.unsqueeze(1)], 1)
        counts = at(sums_by(at(spans.passages, spans.tokens.starts), oddities, count), repairs.passages)
        gain = at(sum_by(repairs.passages, gains, count), repairs.passages)
        # Tokens that no repair touches count only up to the number of the others, so that padding cannot win.
        counted = torch.minimum(counts[:, :2], 2 * (counts[:, :2] - counts[:, 2:]))
        unlisted = gain + self.costs.unlisted_language - self.costs.unlisted_word_relief * counted[:, 0]
        notation = gain + self.costs.notation - self.costs.notation_token_relief * counted[:, 1]
        return torch.cat([torch.stack([unlisted, notation, gain], 1), counts[:, 2:]], 1)

"""Gives each repair a confidence: the chance that it was a disguise, and that it is read right."""

from collections.abc import Sequence
from typing import Final

import torch
from torch import Tensor, nn

from normalizer.errors import ModelError
from normalizer.model.decoder.columns import Columns
from normalizer.model.decoder.features import Features
from normalizer.model.decoder.proposers import WordDefense, bits_of
from normalizer.model.decoder.repairs import Repairs
from normalizer.model.decoder.search import Path
from normalizer.model.decoder.spans import Spans
from normalizer.model.schema.tables import Judgement, Tables
from normalizer.model.tensors.ranges import at, filled


def compressed(features: Tensor) -> Tensor:
    """Signed square roots in sixteenths, so that counts and costs share a scale."""
    return (features.abs() << 8).double().sqrt_().floor_().mul_(features.sign())


def with_company(hidden: Tensor, companies: Tensor, shared: int) -> Tensor:
    """Each item's values; then its first `shared`, summed over the rest of its company and evened by size.

    So a repair is believed more among convincing ones, and less among those that look like slips or names.
    """
    if shared == 0:
        return hidden
    own, sizes = hidden[:, :shared], torch.bincount(companies)
    sums = own.new_zeros([sizes.size(0), shared]).index_add_(0, companies, own)
    return torch.cat([hidden, (at(sums, companies) - own) / at(sizes, companies).to(own).sqrt()[:, None]], 1)


class Network(nn.Module):
    """Three layers. Every value is a whole number, which doubles multiply and add exactly in any order."""

    # Weights and hidden values count in these parts of 1.
    WEIGHT_UNIT: Final[int] = 1 << 12
    VALUE_UNIT: Final[int] = 1 << 8
    # Beyond this, a number tells it no more.
    LARGEST_FEATURE: Final[int] = 600
    LARGEST_LOGIT: Final[int] = 8 * VALUE_UNIT

    def __init__(self, fitted: Judgement) -> None:
        super().__init__()
        self.features, layers = fitted
        self.weights = [weights.double() for weights in layers.weights]
        self.biases = [biases.double() for biases in layers.biases]
        self.shared = len(self.weights[1]) - self.weights[0].size(1)
        self.inputs = compressed(torch.arange(-self.LARGEST_FEATURE, self.LARGEST_FEATURE + 1))
        logits = torch.arange(-self.LARGEST_LOGIT, self.LARGEST_LOGIT + 1).double() / self.VALUE_UNIT
        # Only a rule is ever certain.
        self.thousandths = (1000 * logits.sigmoid()).round().long().clamp(max=999)

    def forward(self, columns: Columns, companies: Tensor) -> Tensor:
        """By item: the confidence in thousandths."""
        if columns.joined_names() != self.features:
            raise ModelError("a judge was fitted on other features than this release has; fit again")
        features = columns.matrix(self.LARGEST_FEATURE)
        values = at(self.inputs, features.view(-1) + self.LARGEST_FEATURE).view_as(features)
        values = with_company(self._layer(0, values).relu_(), companies, self.shared).floor_()
        logits = self._layer(2, self._layer(1, values).relu_()).view(-1).long()
        return at(self.thousandths, logits.add_(self.LARGEST_LOGIT).clamp_(0, 2 * self.LARGEST_LOGIT))

    def _layer(self, number: int, values: Tensor) -> Tensor:
        return torch.addmm(self.biases[number], values, self.weights[number]).div_(self.WEIGHT_UNIT).floor_()


class Judge(nn.Module):
    def __init__(self, tables: Tables, defenses: Sequence[WordDefense]) -> None:
        super().__init__()
        self.features = Features(bits_of(defenses))
        self.network = Network(tables.judge)

    def described(self, spans: Spans, path: Path, leads: Tensor) -> tuple[Repairs, Columns]:
        """The path's repairs, and their features. `leads` are by span: how far its language is ahead."""
        repairs = Repairs(spans, path)
        if repairs.count() == 0:
            return repairs, Columns()
        columns: Columns = self.features(spans, path, repairs, leads)
        return repairs, columns

    def forward(self, path: Path, repairs: Repairs, columns: Columns) -> Tensor:
        """By word of the path: the confidence in thousandths."""
        confidences = self.network(columns, repairs.companies)
        return filled(path.costs, 1000).scatter_(0, repairs.rows, at(confidences, repairs.owners))

"""Evidence lowers the costs: one unknown word in a post is probably a name, and five are an attack."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from normalizer.catalog import DEFENSES
from normalizer.decoder.proposers import WordDefense
from normalizer.decoder.spans import Spans
from normalizer.model.parameters import EvidenceCosts, Parameters
from normalizer.tensors.ranges import at, set_bits, sum_by


class Evidence(nn.Module):
    """Turns what a first reading of a passage used into the doubt that each defense meets in the next."""

    costs: EvidenceCosts
    doubts: Tensor
    is_spelling: Tensor

    def __init__(self, parameters: Parameters, defenses: Sequence[WordDefense]) -> None:
        super().__init__()
        self.costs = parameters.evidence
        by_slot = {defense.bit.bit_length() - 1: defense for defense in defenses}
        self.defense_count = max(by_slot) + 1
        self.doubts, self.least_shares, self.is_spelling = torch.zeros(
            [3, self.defense_count], dtype=torch.int64
        )
        self.kin = torch.arange(self.defense_count)
        for slot, defense in by_slot.items():
            self.doubts[slot] = defense.doubt
            self.least_shares[slot] = -100 * defense.doubts_listed_words
            self.is_spelling[slot] = defense.is_spelling
            self.kin[slot] = DEFENSES.index(defense.kin) if defense.kin else slot
        self.share_by_points = torch.tensor(self.costs.shares_by_points)

    def opening(self, spans: Spans) -> Tensor:
        """Doubts, by passage and defense."""
        shares = torch.full([spans.passage_count(), 1], self.costs.opening_share, dtype=torch.int64)
        return self._doubts(spans, shares)

    def forward(self, spans: Spans, passages: Tensor, defenses: Tensor, is_unexplained: Tensor) -> Tensor:
        """The doubts that follow from a reading. The tensors are by word."""
        count = spans.passage_count()
        rows, used = set_bits(defenses)
        uses = torch.bincount(
            at(passages, rows) * self.defense_count + used, minlength=count * self.defense_count
        )
        uses = uses.view(count, self.defense_count)
        uses = uses + uses.index_select(1, self.kin) * (self.kin != torch.arange(self.defense_count))
        repaired = sum_by(passages, defenses != 0, count).unsqueeze(1)
        others = (repaired - uses.clamp(min=1) + spans.was_disguised.unsqueeze(1)).clamp(
            0, self.costs.most_points_from_others
        )
        points = 2 * (uses - 1).clamp(min=0) + others
        # Where many words stay unknown, the few that looked like slips are more of the same: slang, or a
        # language that the model has no list for.
        unexplained = sum_by(passages, is_unexplained, count).unsqueeze(1)
        points = (points - self.is_spelling * (unexplained + (others > 0).long())).clamp(min=0)

        sizes = spans.passage_sizes.unsqueeze(1).clamp(min=1)
        points = torch.minimum(points, points * repaired * self.costs.sparsest_attack // sizes)
        points = points.clamp(max=self.share_by_points.size(0) - 1)
        return self._doubts(spans, at(self.share_by_points, points.view(-1)).view(count, self.defense_count))

    def _doubts(self, spans: Spans, shares: Tensor) -> Tensor:
        shares = torch.maximum(shares, self.least_shares)
        return (self.doubts * shares // 100).view(-1)

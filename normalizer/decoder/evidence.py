"""Evidence lowers the costs: one unknown word in a post is probably a name, and five are an attack."""

from typing import Final

import torch
from torch import Tensor, nn

from normalizer.catalog import DEFENSES, mask_of
from normalizer.decoder.spans import Spans
from normalizer.model.tensors import at, set_bits, sum_by


class Evidence(nn.Module):
    """Turns what a first reading of a passage used into the doubt that each defense meets in the next."""

    # The first reading gives every defense the benefit of the doubt: it meets only this share, in percent.
    OPENING_SHARE: Final[int] = 30
    # A use is fully convincing only when one chunk in this many shows an attack.
    SPARSEST_ATTACK: Final[int] = 6
    # Another word read by the same defense is worth two points; one read by another defense, one.
    MOST_POINTS_FROM_OTHERS: Final[int] = 2
    FOREIGN_DOUBT: Final[int] = 1000

    def __init__(self, doubts: dict[int, int]) -> None:
        super().__init__()
        self.defense_count = len(DEFENSES)
        self.doubts = torch.tensor([doubts.get(mask_of([name]), 0) for name in DEFENSES])
        self.share_by_points = torch.tensor([100, 65, 35, 25, 15, 8, 3, 0, -4, -8, -11])
        # In a post full of slips or splits, even a real word is likely one. Other doubts stop at 0.
        self.least_shares = torch.tensor(
            [-100 * (name in ("typos", "split_words", "merged_words")) for name in DEFENSES]
        )
        # One attack is read partly by each of these, so the second counts for the first too.
        kin = {"split_words": "separators", "accents": "homoglyphs", "homoglyphs": "accents"}
        self.kin = torch.tensor([DEFENSES.index(kin.get(name, name)) for name in DEFENSES])
        # Another language's ordinary words look like these attacks on ours.
        spelling = ("accents", "merged_words", "split_words", "repeats", "typos")
        self.is_spelling = torch.tensor([int(name in spelling) for name in DEFENSES])

    def opening(self, spans: Spans) -> Tensor:
        """Doubts, by passage and defense."""
        shares = torch.full([spans.passage_count(), 1], self.OPENING_SHARE, dtype=torch.int64)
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
            0, self.MOST_POINTS_FROM_OTHERS
        )
        points = 2 * (uses - 1).clamp(min=0) + others
        # Where many words stay unknown, the few that looked like slips are more of the same: slang, or a
        # language that the model has no list for.
        unexplained = sum_by(passages, is_unexplained, count).unsqueeze(1)
        points = (points - self.is_spelling * (unexplained + (others > 0).long())).clamp(min=0)

        sizes = spans.passage_sizes.unsqueeze(1).clamp(min=1)
        points = torch.minimum(points, points * repaired * self.SPARSEST_ATTACK // sizes)
        points = points.clamp(max=self.share_by_points.size(0) - 1)
        return self._doubts(spans, at(self.share_by_points, points.view(-1)).view(count, self.defense_count))

    def _doubts(self, spans: Spans, shares: Tensor) -> Tensor:
        shares = torch.maximum(shares, self.least_shares)
        foreign_doubts = self.FOREIGN_DOUBT * self.is_spelling * spans.is_foreign.unsqueeze(1)
        return (self.doubts * shares // 100 + foreign_doubts).view(-1)

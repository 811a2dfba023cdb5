"""Evidence lowers the costs: one unknown word in a post is probably a name, and five are an attack."""

from typing import Final

import torch
from torch import Tensor, nn

from normalizer.catalog import DEFENSES, mask_of
from normalizer.decoder.spans import Spans
from normalizer.model.tensors import at, find, sum_by


def uses_of(defenses: Tensor, defense_count: int) -> tuple[Tensor, Tensor]:
    """One row for each set bit of each mask: the mask's index, and the bit's."""
    rows = find(defenses)
    masks = at(defenses, rows)
    all_rows, all_bits = [rows[:0]], [rows[:0]]
    for _ in range(defense_count):
        if rows.size(0) == 0:
            break
        lowest = masks & -masks
        all_rows.append(rows)
        all_bits.append(lowest)
        going = find(masks != lowest)
        rows, masks = at(rows, going), at(masks ^ lowest, going)
    return torch.cat(all_rows), torch.cat(all_bits).float().log2().round().long()


class Evidence(nn.Module):
    """Turns what a first reading of a passage used into the doubt that each defense meets in the next."""

    # The first reading gives every defense the benefit of half its doubt, in percent.
    OPENING_SHARE: Final[int] = 50
    # A use is fully convincing only when one chunk in this many shows an attack.
    SPARSEST_ATTACK: Final[int] = 6
    # Another word read by the same defense is worth two points; one read by another defense, one.
    MOST_POINTS_FROM_OTHERS: Final[int] = 2
    FOREIGN_DOUBT: Final[int] = 1000

    def __init__(self, doubts: dict[int, int]) -> None:
        super().__init__()
        self.defense_count = len(DEFENSES)
        self.doubts = torch.tensor([doubts.get(mask_of([name]), 0) for name in DEFENSES])
        self.share_by_points = torch.tensor([100, 70, 45, 35, 25, 18, 12, 8, 4, 2, 0])
        # Another language's ordinary words look like these attacks on ours.
        spelling = ("accents", "merged_words", "split_words", "repeats", "typos")
        self.foreign_doubts = torch.tensor([self.FOREIGN_DOUBT * (name in spelling) for name in DEFENSES])

    def opening(self, spans: Spans) -> Tensor:
        """Doubts, by passage and defense."""
        shares = torch.full([spans.passage_count(), 1], self.OPENING_SHARE, dtype=torch.int64)
        return self._doubts(spans, shares)

    def forward(self, spans: Spans, passages: Tensor, defenses: Tensor) -> Tensor:
        """The doubts that follow from words in these passages having been read with these defenses."""
        count = spans.passage_count()
        rows, used = uses_of(defenses, self.defense_count)
        uses = torch.bincount(
            at(passages, rows) * self.defense_count + used, minlength=count * self.defense_count
        )
        uses = uses.view(count, self.defense_count)
        repaired = sum_by(passages, defenses != 0, count).unsqueeze(1)
        others = (
            repaired - uses.clamp(min=1) + spans.was_disguised.unsqueeze(1) * self.MOST_POINTS_FROM_OTHERS
        )
        points = 2 * (uses - 1).clamp(min=0) + others.clamp(0, self.MOST_POINTS_FROM_OTHERS)
        sizes = spans.passage_sizes.unsqueeze(1).clamp(min=1)
        points = torch.minimum(points, points * repaired * self.SPARSEST_ATTACK // sizes)
        points = points.clamp(max=self.share_by_points.size(0) - 1)
        return self._doubts(spans, at(self.share_by_points, points.view(-1)).view(count, self.defense_count))

    def _doubts(self, spans: Spans, shares: Tensor) -> Tensor:
        return (self.doubts * shares // 100 + self.foreign_doubts * spans.is_foreign.unsqueeze(1)).view(-1)

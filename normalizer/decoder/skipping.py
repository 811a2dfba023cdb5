"""The price of reading through any stretch of separators."""

import torch
from torch import Tensor

from normalizer.decoder import costs
from normalizer.decoder.readings import Skips
from normalizer.model.tensors import at, between, next_true, totals_before


class Skipping:
    def __init__(self, proposals: list[Skips], size: int) -> None:
        prices = torch.full([size], costs.IMPOSSIBLE, dtype=torch.int64)
        self.defenses = torch.zeros([size], dtype=torch.int64)
        for skips in proposals:
            prices.scatter_(0, skips.positions, skips.costs)
            self.defenses.scatter_(0, skips.positions, skips.defenses)
        self.totals = totals_before(prices)
        # By position: the furthest one that can be reached by skipping.
        self.reach = torch.minimum(
            next_true(prices == costs.IMPOSSIBLE), torch.arange(size) + costs.LONGEST_SKIP
        )

    def cost(self, starts: Tensor, ends: Tensor) -> Tensor:
        return between(self.totals, starts, ends)

    def defenses_in(self, starts: Tensor, ends: Tensor) -> Tensor:
        return (at(self.defenses, starts) | at(self.defenses, ends - 1)) * (ends > starts)

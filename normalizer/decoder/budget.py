"""Bounds the work on text in which every character has several readings. It is counted, never timed."""

import torch
from torch import Tensor

from normalizer.decoder.spans import Spans
from normalizer.tensors.ranges import at, find, holds_anywhere, last_true, nothing, previous, sum_by


class Budget:
    """The steps that a passage may take, in all its languages. Once they are spent, only cheap tokens go on.

    A step is one move of the walk through the trie, or one edge of the lattice.
    """

    def __init__(self, spans: Spans, per_passage: int, per_character: int) -> None:
        self.spans, self.per_passage = spans, per_passage
        # By token: the steps of the words that start in it, less as many as are cheap.
        self.excess = per_character * (spans.tokens.starts - spans.tokens.ends - 1)
        self.total = 0
        self.is_spent = nothing()  # by token, once any is

    def affordable(self, starts: Tensor, steps: Tensor) -> Tensor | None:
        """Charges each for its next steps. Returns the rows of those that may take them, or None for all."""
        spans = self.spans
        tokens = at(spans.token_indexes, starts)
        self.excess.index_add_(0, tokens, steps)
        self.total += int(steps.sum())
        if self.total <= self.per_passage:
            return None
        passages = at(spans.first_copies, at(spans.passages, spans.tokens.starts))
        is_over = sum_by(passages, self.excess, spans.passage_count()) > self.per_passage
        if not holds_anywhere(is_over):
            return None
        self.is_spent = at(is_over, passages) & (self.excess > 0)
        return find(~at(self.is_spent, tokens))


def cheapest_few(spans: Spans, starts: Tensor, costs: Tensor, budgets: Tensor) -> Tensor | None:
    """The rows to keep, or None for all. A span over budget shares it among its starts, cheapest first."""
    in_spans = at(spans.span_indexes, starts)
    is_crowded = torch.bincount(in_spans, minlength=budgets.size(0)) > budgets
    if not holds_anywhere(is_crowded):
        return None
    is_crowded = at(is_crowded, in_spans)
    rows = find(is_crowded)
    cost_bits = 14
    biased_costs = (at(costs, rows) + (1 << cost_bits - 1)).clamp(0, (1 << cost_bits) - 1)
    keys, order = ((at(starts, rows) << cost_bits) + biased_costs).sort(stable=True)
    rows = at(rows, order)
    in_spans = at(in_spans, rows)
    is_first = (keys >> cost_bits) != previous(keys >> cost_bits, -1)
    shares = budgets // torch.bincount(at(in_spans, find(is_first)), minlength=budgets.size(0)).clamp(min=1)
    ranks = torch.arange(rows.size(0)) - last_true(is_first)
    return find((~is_crowded).scatter_(0, rows, ranks < at(shares, in_spans)))

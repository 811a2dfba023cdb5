"""Bounds the work on text in which nearly every character has several readings."""

import torch
from torch import Tensor

from normalizer.decoder.spans import Spans
from normalizer.tensors.ranges import at, find, holds_anywhere, last_true, previous


def within_budget(spans: Spans, starts: Tensor, costs: Tensor, budgets: Tensor) -> Tensor | None:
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

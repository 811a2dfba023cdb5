"""Text cut at whitespace. A token's core runs from its first letter or digit to its last."""

from torch import Tensor

from normalizer.tensors.ranges import (
    at,
    find,
    runs,
    spread,
)
from normalizer.text import chars
from normalizer.text.batch import Batch


class Tokens:
    """`(don't!)` is one token, with the core `don't`. A token of symbols has an empty core at its start."""

    def __init__(self, batch: Batch, cuts: Tensor) -> None:
        """`cuts` are positions to take for whitespace."""
        self.starts, self.ends = runs(~batch.has(chars.SPACE).index_fill_(0, cuts, True))
        self.core_starts = self.starts.clone()
        self.core_ends = self.ends.clone()

        is_solid = batch.has(chars.SOLID)
        ragged = find(~(at(is_solid, self.starts) & at(is_solid, self.ends - 1)))
        if ragged.size(0) > 0:
            self._trim(ragged, is_solid)

    def _trim(self, ragged: Tensor, is_solid: Tensor) -> None:
        starts, ends = at(self.starts, ragged), at(self.ends, ragged)
        core_starts, core_ends = starts.clone(), ends - 1
        # Most only end in one mark, and need no search.
        others = find(~(at(is_solid, starts) & at(is_solid, ends - 2)))
        starts = at(starts, others)
        rows, positions = spread(starts, at(ends, others) - starts)
        solids = find(at(is_solid, positions))
        rows, positions = at(rows, solids), at(positions, solids)
        core_ends.scatter_(0, others, starts.scatter_reduce(0, rows, positions + 1, "amax"))
        core_starts.scatter_(0, others, starts.scatter_reduce(0, rows, positions, "amin", include_self=False))
        self.core_starts.scatter_(0, ragged, core_starts)
        self.core_ends.scatter_(0, ragged, core_ends)

    def keep(self, rows: Tensor) -> None:
        self.starts, self.ends = at(self.starts, rows), at(self.ends, rows)
        self.core_starts, self.core_ends = at(self.core_starts, rows), at(self.core_ends, rows)

    def count(self) -> int:
        return self.starts.size(0)

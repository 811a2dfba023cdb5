"""Text cut at whitespace. A chunk's core runs from its first letter or digit to its last."""

import torch
from torch import Tensor

from normalizer.model import chars
from normalizer.model.addresses import handle_edges, link_edges, tag_edges
from normalizer.model.batch import Batch
from normalizer.model.tensors import (
    at,
    find,
    is_one_of,
    marked,
    runs,
    spread,
)


class Chunks:
    """`(don't!)` is one chunk, with the core `don't`. A chunk of symbols has an empty core at its start."""

    def __init__(self, batch: Batch, cuts: Tensor) -> None:
        """`cuts` are positions to take for whitespace."""
        self.starts, self.ends = runs(~batch.has(chars.SPACE).index_fill_(0, cuts, True))
        self.core_starts = self.starts.clone()
        self.core_ends = self.ends.clone()

        is_solid = batch.has(chars.SOLID)
        self.ragged = find(~(at(is_solid, self.starts) & at(is_solid, self.ends - 1)))
        if self.ragged.size(0) > 0:
            self._trim(is_solid)

    def _trim(self, is_solid: Tensor) -> None:
        starts, ends = at(self.starts, self.ragged), at(self.ends, self.ragged)
        core_starts, core_ends = starts.clone(), ends - 1
        # Most only end in one mark, and need no search.
        others = find(~(at(is_solid, starts) & at(is_solid, ends - 2)))
        starts = at(starts, others)
        rows, positions = spread(starts, at(ends, others) - starts)
        solids = find(at(is_solid, positions))
        rows, positions = at(rows, solids), at(positions, solids)
        core_ends.scatter_(0, others, starts.scatter_reduce(0, rows, positions + 1, "amax"))
        core_starts.scatter_(0, others, starts.scatter_reduce(0, rows, positions, "amin", include_self=False))
        self.core_starts.scatter_(0, self.ragged, core_starts)
        self.core_ends.scatter_(0, self.ragged, core_ends)

    def count(self) -> int:
        return self.starts.size(0)


def address_edges(batch: Batch) -> Tensor:
    """The marks that glue a link or a handle to other words: cut there, each shields only itself."""
    signs = batch.find(chars.ADDRESS_SIGN)
    if signs.size(0) == 0:
        return signs
    codes = at(batch.codes, signs).long()
    return torch.cat(
        [
            tag_edges(batch, signs, codes),
            link_edges(batch, signs, codes),
            handle_edges(batch, signs, codes),
        ]
    )


def is_in_address(batch: Batch, positions: Tensor) -> Tensor:
    """Whether each position is in a link, an e-mail address, a mention or a hashtag."""
    signs = batch.find(chars.ADDRESS_SIGN)
    signs = at(signs, find(is_one_of(at(batch.codes, signs), ":@#")))
    if signs.size(0) == 0:
        return marked(signs, positions.size(0))
    codes = at(batch.codes, signs)
    is_link = (codes == ord(":")) & (batch.codes_at(signs + 1) == ord("/"))
    is_handle = (
        ((codes == ord("@")) | (codes == ord("#")))
        & ~batch.has_at(signs - 1, chars.SOLID)
        & batch.has_at(signs + 1, chars.SOLID)
    )
    breaks = find(batch.has(chars.SPACE).index_fill_(0, address_edges(batch), True))
    chunks = torch.searchsorted(breaks, signs)
    ends = at(breaks, chunks)
    is_mail = torch.zeros_like(is_link)
    for ending_length in range(2, 5):
        is_mail |= (
            (codes == ord("@"))
            & (ends - ending_length > signs + 2)
            & (batch.codes_at(ends - ending_length - 1) == ord("."))
        )
    is_address = marked(at(chunks, find(is_link | is_handle | is_mail)), breaks.size(0))
    return at(is_address, torch.searchsorted(breaks, positions))

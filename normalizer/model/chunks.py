"""Text cut at whitespace. A chunk's core runs from its first letter or digit to its last."""

import torch
from torch import Tensor

from normalizer.model import chars
from normalizer.model.batch import Batch
from normalizer.model.tensors import at, find, next_true, runs, totals_before


class Chunks:
    """`(don't!)` is one chunk, with the core `don't`. A chunk of symbols has an empty core at its start."""

    def __init__(self, batch: Batch) -> None:
        self.starts, self.ends = runs(~_separates_chunks(batch))
        self.core_starts = self.starts.clone()
        self.core_ends = self.ends.clone()

        ragged = find(~(batch.has_at(self.starts, chars.SOLID) & batch.has_at(self.ends - 1, chars.SOLID)))
        starts, ends = at(self.starts, ragged), at(self.ends, ragged)
        text = batch.excerpt(starts, ends)
        is_solid = text.has(chars.SOLID)
        solids = torch.cat([at(text.origins, find(is_solid)), starts.new_zeros([1])])
        solids_before = at(totals_before(is_solid), text.boundaries)
        first, end = solids_before[:-1], solids_before[1:]
        has_core = end > first
        self.core_starts.scatter_(0, ragged, torch.where(has_core, at(solids, first), starts))
        core_ends = at(solids, (end - 1).clamp(min=0)) + 1
        self.core_ends.scatter_(0, ragged, torch.where(has_core, core_ends, starts))

    def count(self) -> int:
        return self.starts.size(0)


def _separates_chunks(batch: Batch) -> Tensor:
    """Whitespace, and the mark between a link and the word before it, so that the link shields only itself."""
    separates = batch.has(chars.SPACE)
    colons = find(batch.codes == ord(":"))
    for scheme in ["http", "https"]:
        before = colons - len(scheme) - 1
        is_link = (batch.codes_at(before + 1) == ord("h")) & (batch.codes_at(colons + 2) == ord("/"))
        separates.index_fill_(
            0, at(before, find(is_link & ~batch.has_at(before, chars.SOLID))).clamp(min=0), True
        )
    return separates


def is_in_address(batch: Batch, positions: Tensor) -> Tensor:
    """Whether each position is in a link, an e-mail address, a mention or a hashtag."""
    is_space = _separates_chunks(batch)
    signs = find((batch.codes == ord("@")) | (batch.codes == ord("#")) | (batch.codes == ord(":")))
    codes = at(batch.codes, signs)
    is_link = (codes == ord(":")) & (batch.codes_at(signs + 1) == ord("/"))
    is_tag = (codes != ord(":")) & batch.has_at(signs - 1, chars.SPACE)
    chunk_ends = next_true(is_space)
    dots = totals_before(batch.codes == ord("."))
    is_mail = (codes == ord("@")) & (at(dots, (at(chunk_ends, signs) - 2).clamp(min=0)) > at(dots, signs))
    addresses = at(chunk_ends, at(signs, find(is_link | is_tag | is_mail)))
    return torch.isin(at(chunk_ends, positions), addresses)

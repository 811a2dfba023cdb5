"""Text cut at whitespace. A chunk's core runs from its first letter or digit to its last."""

import torch
from torch import Tensor

from normalizer.model import chars
from normalizer.model.batch import Batch
from normalizer.model.tensors import (
    at,
    expand,
    find,
    following,
    has,
    is_one_of,
    marked,
    near,
    owners,
    previous,
    runs,
    sum_by,
    totals_before,
)


class Chunks:
    """`(don't!)` is one chunk, with the core `don't`. A chunk of symbols has an empty core at its start."""

    def __init__(self, batch: Batch, cuts: Tensor) -> None:
        """`cuts` are positions to take for whitespace."""
        self.starts, self.ends = runs(~batch.has(chars.SPACE).index_fill_(0, cuts, True))
        self.core_starts = self.starts.clone()
        self.core_ends = self.ends.clone()

        self.ragged = find(
            ~has(at(batch.flags, self.starts), chars.SOLID)
            | ~has(at(batch.flags, self.ends - 1), chars.SOLID)
        )
        starts = at(self.starts, self.ragged)
        lengths = at(self.ends, self.ragged) - starts
        positions = expand(starts, lengths)
        is_solid = has(at(batch.flags, positions), chars.SOLID)
        solids = torch.cat([at(positions, find(is_solid)), starts.new_zeros([1])])
        solids_before = at(totals_before(is_solid), totals_before(lengths))
        first, end = solids_before[:-1], solids_before[1:]
        has_core = end > first
        self.core_starts.scatter_(0, self.ragged, torch.where(has_core, at(solids, first), starts))
        self.core_ends.scatter_(0, self.ragged, torch.where(has_core, near(solids, end - 1) + 1, starts))

    def count(self) -> int:
        return self.starts.size(0)


def address_edges(batch: Batch) -> Tensor:
    """The marks that glue a link or a handle to other words: cut there, each shields only itself."""
    signs = batch.find(chars.ADDRESS_SIGN)
    codes = at(batch.codes, signs)
    # Markup that the character stage left, such as `<br>`, parts words too.
    is_tag = (
        (codes == ord("<"))
        & (following(codes) == ord(">"))
        & (following(signs) - signs <= len("</span"))
        & (following(signs) - signs > 1)
    )
    is_tag &= (batch.stepped(signs, len("</span")) >= following(signs)) & batch.has_at(
        following(signs) - 1, chars.PLAIN
    )
    tag_edges = at(signs, find(is_tag | previous(is_tag)))
    colons = at(signs, find((codes == ord(":")) & (at(batch.codes, signs + 1) == ord("/"))))
    before_links = colons - len("http:") - (at(batch.codes, colons - 1) == ord("s")).long()
    is_glued = ~batch.has_at(before_links, chars.SOLID)
    for offset, letter in enumerate("http"):
        is_glued &= batch.codes_at(before_links + 1 + offset) == ord(letter)

    is_handle = (
        ((codes == ord("@")) | (codes == ord("#")))
        & batch.has_at(signs + 1, chars.LETTER)
        & batch.has_at(signs + 2, chars.SOLID)
    )
    before = at(batch.codes, signs - 1)
    left_quote = 0x201C
    follows_mark = (
        (is_one_of(before, ':,."') | (before == left_quote))
        & batch.has_at(signs - 2, chars.SOLID)
        & batch.has_at(signs - 3, chars.SOLID)
    )

    # A mark between letters that comes next after a handle's sign, with only a name between them.
    longest_name = 32
    is_mark = is_one_of(codes, ",;:?") & batch.has_at(signs + 1, chars.SOLID) & previous(is_handle)
    marks = find(is_mark & (signs - previous(signs) <= longest_name))
    name_starts, name_ends = at(signs, marks - 1) + 1, at(signs, marks)
    names = expand(name_starts, name_ends - name_starts)
    is_foreign_to_names = ~batch.has_at(names, chars.SOLID) & (at(batch.codes, names) != ord("_"))
    ends_name = sum_by(owners(name_ends - name_starts), is_foreign_to_names, marks.size(0)) == 0
    ends_name &= ~batch.has_at(name_starts - 2, chars.SOLID)
    return torch.cat(
        [
            tag_edges,
            at(before_links, find(is_glued)).clamp(min=0),
            at(signs, find(is_handle & follows_mark)) - 1,
            at(name_ends, find(ends_name)),
        ]
    )


def is_in_address(batch: Batch, positions: Tensor) -> Tensor:
    """Whether each position is in a link, an e-mail address, a mention or a hashtag."""
    signs = batch.find(chars.ADDRESS_SIGN)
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

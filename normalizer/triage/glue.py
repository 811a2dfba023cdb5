"""The marks that glue markup, links and handles to other words: cut there, each shields only itself."""

import torch
from torch import Tensor

from normalizer.tensors.ranges import at, find, following, is_one_of, near, previous, spread, sum_by
from normalizer.text import chars
from normalizer.text.batch import Batch


def glue_marks(batch: Batch) -> Tensor:
    signs = batch.find(chars.ADDRESS_SIGN)
    if signs.size(0) == 0:
        return signs
    codes = at(batch.codes, signs).long()
    return torch.cat(
        [
            _tag_edges(batch, signs, codes),
            _link_edges(batch, signs, codes),
            _handle_edges(batch, signs, codes),
        ]
    )


def _tag_edges(batch: Batch, signs: Tensor, codes: Tensor) -> Tensor:
    """Markup that the character stage left, such as `<br>`, parts words too."""
    rows = find((codes[:-1] == ord("<")) & (codes[1:] == ord(">")))
    if rows.size(0) == 0:
        return rows
    openers, closers = at(signs, rows), at(signs, rows + 1)
    is_tag = (batch.stepped(openers, len("</span")) >= closers) & batch.has_at(closers - 1, chars.PLAIN)
    # `<c><r><y>` is a word that is spelled out.
    is_letter = closers - openers == 2
    follows_letter = is_letter & previous(is_letter) & (openers == previous(closers) + 1)
    tags = find(is_tag & ~follows_letter & ~following(follows_letter))
    return torch.cat([at(openers, tags), at(closers, tags)])


def _link_edges(batch: Batch, signs: Tensor, codes: Tensor) -> Tensor:
    colons = at(signs, find((codes == ord(":")) & (at(batch.codes, signs + 1) == ord("/"))))
    if colons.size(0) == 0:
        return colons
    before_links = colons - len("http:") - (at(batch.codes, colons - 1) == ord("s")).long()
    before_links = at(before_links, find(~batch.has_at(before_links, chars.SOLID)))
    for letter_number, letter in enumerate("http"):
        is_link = batch.codes_at(before_links + (letter_number + 1)) == ord(letter)
        before_links = at(before_links, find(is_link))
    return before_links.clamp(min=0)


def _handle_edges(batch: Batch, signs: Tensor, codes: Tensor) -> Tensor:
    rows = find(is_one_of(codes, "@#"))
    if rows.size(0) == 0:
        return rows
    handles = at(signs, rows)
    is_handle = batch.has_at(handles + 1, chars.LETTER) & batch.has_at(handles + 2, chars.SOLID)
    before = at(batch.codes, handles - 1)
    left_quote = 0x201C
    follows_mark = (
        is_one_of(before, ':,."')
        & batch.has_at(handles - 2, chars.SOLID)
        & batch.has_at(handles - 3, chars.SOLID)
    )
    follows_mark |= (before == left_quote) | batch.has_at(handles - 1, chars.EMOJI)
    opening_marks = at(handles, find(is_handle & follows_mark)) - 1

    # A mark between letters that comes next after a handle's sign, with only a name between them.
    longest_name = 32
    marks = near(signs, rows + 1)
    is_handle &= is_one_of(at(batch.codes, marks), ",;:?") & batch.has_at(marks + 1, chars.SOLID)
    closed = find(is_handle & (marks - handles <= longest_name) & ~batch.has_at(handles - 1, chars.SOLID))
    if closed.size(0) == 0:
        return opening_marks
    name_starts, name_ends = at(handles, closed) + 1, at(marks, closed)
    names, positions = spread(name_starts, name_ends - name_starts)
    is_foreign_to_names = ~batch.has_at(positions, chars.SOLID) & (at(batch.codes, positions) != ord("_"))
    ends_name = sum_by(names, is_foreign_to_names, closed.size(0)) == 0
    return torch.cat([opening_marks, at(name_ends, find(ends_name))])

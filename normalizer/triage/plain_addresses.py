"""A short cut for the commonest addresses, which lets a post with nothing else leave at the first look.

They are `@name`, `#word` and `https://host.name/path`, in ASCII and between spaces. `addresses.py` takes
each of them for an address too.
"""

import torch
from torch import Tensor

from normalizer.lexicon.lexicon import Lexicon, first_language_words
from normalizer.tensors.ranges import (
    at,
    between,
    expand,
    find,
    is_one_of,
    marked,
    near,
    next_true,
    totals_before,
)
from normalizer.text import chars
from normalizer.text.batch import Batch
from normalizer.triage.addresses import likeness_of, names_someone


def is_in_plain_address(batch: Batch, positions: Tensor, lexicon: Lexicon) -> Tensor:
    signs = batch.find(chars.ADDRESS_SIGN)
    codes = at(batch.codes, signs)
    opens_handle = is_one_of(codes, "@#") & batch.has_at(signs - 1, chars.SPACE)
    signs = at(signs, find(opens_handle | (codes == ord(":")) & (at(batch.codes, signs + 1) == ord("/"))))
    if signs.size(0) == 0:
        return torch.zeros_like(positions, dtype=torch.bool)
    spaces = find(batch.has(chars.SPACE))
    closers = torch.unique_consecutive(torch.searchsorted(spaces, signs))
    starts, ends = at(spaces, closers - 1) + 1, at(spaces, closers)
    text = batch.excerpt(starts, ends - is_one_of(at(batch.codes, ends - 1), ":,.!?").long())
    rows = find(_is_plain_handle(text, lexicon) | _is_plain_link(text))
    return at(marked(expand(at(starts, rows), at(ends - starts, rows)), batch.size()), positions)


def _is_plain_handle(text: Batch, lexicon: Lexicon) -> Tensor:
    starts, ends = text.boundaries[:-1] + 2, text.boundaries[1:]
    signs = at(text.codes, starts - 1)
    is_word = between(totals_before(text.has(chars.PLAIN)), starts, ends) == ends - starts
    is_part = text.has(chars.PLAIN | chars.DIGIT) | (text.codes == ord("_"))
    is_name = between(totals_before(is_part), starts, ends) == ends - starts
    is_name &= text.has_at(starts, chars.SOLID) & text.has_at(ends - 1, chars.SOLID)
    likeness = likeness_of(text)
    names = at(lexicon.traits, first_language_words(lexicon, likeness.of(starts, ends)))
    is_mention = (signs == ord("@")) & names_someone(likeness, starts, ends, names, ~is_word, lexicon)
    return is_name & (is_mention | (signs == ord("#")) & is_word)


def _is_plain_link(text: Batch) -> Tensor:
    starts, ends = text.boundaries[:-1] + 1, text.boundaries[1:]
    is_stop = ~text.has(chars.PLAIN | chars.DIGIT)
    stops = next_true(is_stop)
    colons = at(stops, starts)
    is_link = (colons - starts >= len("ftp")) & text.has_at(colons - 1, chars.PLAIN)
    is_link &= text.has_at(colons - 2, chars.PLAIN) & (at(text.codes, colons) == ord(":"))
    is_link &= (text.codes_at(colons + 1) == ord("/")) & (text.codes_at(colons + 2) == ord("/"))
    hosts = torch.minimum(colons + len("://"), ends)
    dots = at(stops, hosts)
    paths = near(next_true(is_one_of(text.codes, "/") | text.has(chars.BOUNDARY)), hosts)
    is_link &= (at(text.codes, dots) == ord(".")) & (paths < ends) & text.has_at(paths + 1, chars.SOLID)
    is_stray = is_stop & ~is_one_of(text.codes, "./-_?=&%")
    return is_link & (between(totals_before(is_stray), hosts, ends) == 0)

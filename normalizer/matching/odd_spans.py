"""Where a term may hide. Unlike triage, this knows no shields, and no language makes it look away."""

from typing import Final

import torch
from torch import Tensor, nn

from normalizer.lexicon.lexicon import Lexicon
from normalizer.tensors.hashing import look_up
from normalizer.tensors.ranges import at, covered, find, following, marked, previous, runs, sum_by
from normalizer.text import chars, token_kinds
from normalizer.text.batch import Batch
from normalizer.triage.findings import Findings, no_findings
from normalizer.triage.first_look import FirstLook, Words, odd_capitals
from normalizer.triage.language import sums_by_group
from normalizer.triage.shields import own_text
from normalizer.triage.triage import in_parts

# The columns of the findings' surroundings. The first two are what `Spans` expects there.
SURROUNDINGS = "tokens is_name odd_tokens first_language_fit own_language_fit"


class OddSpans(nn.Module):
    # A token this short may be a part of a word that goes on in its neighbour.
    LONGEST_FRAGMENT: Final[int] = 3
    PASSAGE_LENGTH: Final[int] = 512

    def __init__(self, roles: Tensor, language_count: int) -> None:
        super().__init__()
        self.roles, self.language_count = roles, language_count
        self.first_look = FirstLook()

    def forward(
        self, whole: Batch, limits: Tensor, are_names: bool, lexicon: Lexicon
    ) -> tuple[Findings, Words]:
        text_starts, text_ends = own_text(whole, find(at(self.roles, whole.codes) == token_kinds.OWN_TEXT))
        blanks = covered(torch.cat([text_starts, limits]), torch.cat([text_ends, whole.boundaries[1:]]))
        batch = whole.blanked(blanks)
        seen = self.first_look(batch, blanks, odd_capitals(batch), lexicon)
        # A word of any language is no sign, unless it may be a fragment.
        rows = find(seen.wording)
        is_word = look_up(lexicon.common.table, at(seen.hashes, rows)) > 0
        is_word &= at(seen.ends - seen.starts, rows) > self.LONGEST_FRAGMENT
        odd = find(seen.wording.index_fill(0, at(rows, find(is_word)), 0) + seen.marks)
        if odd.size(0) == 0:
            return no_findings(), seen

        starts, ends = runs(~batch.has(chars.SPACE))
        holders = torch.searchsorted(ends, seen.starts, right=True)
        is_odd = marked(at(holders, odd), starts.size(0))
        posts = batch.posts_at(starts)
        in_post = posts == previous(posts, -1)
        is_short = ends - starts <= self.LONGEST_FRAGMENT
        is_near = in_post & (starts - previous(ends) <= self.LONGEST_FRAGMENT)
        joins = is_near & (is_odd & previous(is_odd) | is_odd & is_short | previous(is_odd & is_short))
        is_open = is_odd | joins | following(joins)
        firsts, lasts = find(is_open & ~joins), find(is_open & ~following(joins))
        span_starts, span_ends, spans = in_parts(at(starts, firsts), at(ends, lasts))

        # A passage here only bounds the work; the language is that of the whole post.
        span_posts = at(at(posts, firsts), spans)
        windows = (span_starts - at(batch.boundaries, span_posts)) // self.PASSAGE_LENGTH
        opens = (span_posts != previous(span_posts, -1)) | (windows != previous(windows))
        read, count = at(span_posts, find(opens)), batch.post_count()
        word_posts = at(posts, holders)
        rows = find(at(marked(read, count), word_posts))
        costs = at(lexicon.common.extra_costs, look_up(lexicon.common.table, at(seen.hashes, rows)))
        fits = at(sums_by_group(costs, at(word_posts, rows), count), read)
        ranked = ((fits[:, : self.language_count] << 6) + torch.arange(self.language_count)).amin(1)
        own, least, none = ranked & 63, fits.amin(1), torch.full_like(read, -1)
        languages = torch.stack([torch.zeros_like(own), torch.where(own > 0, own, none), none], 1)
        surroundings = [
            at(torch.bincount(posts), read),
            torch.full_like(read, int(are_names)),
            at(sum_by(posts, is_odd, count), read),
            fits[:, 0] - least,
            (ranked >> 6) - least,
        ]
        return Findings(
            span_starts,
            span_ends,
            opens.cumsum(0) - 1,
            languages,
            torch.zeros_like(languages),
            torch.stack(surroundings, 1),
        ), seen

"""Chooses the posts and spans that the decoder reads, and the languages in which it reads them."""

from typing import Final, NamedTuple

import torch
from torch import Tensor, nn

from normalizer.lexicon.lexicon import Lexicon
from normalizer.model.tables import Tables
from normalizer.tensors.hashing import TextHashes, look_up
from normalizer.tensors.ranges import (
    at,
    find,
    following,
    marked,
    nothing,
    previous,
    runs,
    spread,
    sum_by,
    totals_before,
)
from normalizer.text import chars
from normalizer.text.batch import Batch
from normalizer.triage.addresses import tokens_of
from normalizer.triage.language import Languages, sums_by_group
from normalizer.triage.signs import FirstLook, Signs, moved
from normalizer.triage.suspects import Suspects, widened


class Findings(NamedTuple):
    # By span.
    starts: Tensor
    ends: Tensor
    passages: Tensor
    # By passage.
    languages: Tensor  # the three that compete; all but the first may be -1
    priors: Tensor  # what the text around the spans says against each
    # Rows of: tokens, whether the character stage changed the post, suspects, terms, habitual tokens,
    # and how much better its words fit a language that the model lacks.
    surroundings: Tensor


def no_findings() -> Findings:
    none = nothing()
    return Findings(none, none, none, none, none, none)


class Triage(nn.Module):
    """A suspect token is read with its neighbours, and with more of them if it has company."""

    # Language and evidence are judged for each passage, so that padding cannot dilute them.
    PASSAGE_LENGTH: Final[int] = 512
    # The decoder's steps grow with its longest span. Only a token that runs on past its passage is cut.
    LONGEST_SPAN: Final[int] = 1024
    # In company, even familiar words this far from a suspect may be slips or fragments.
    WIDE_REACH: Final[int] = 5
    PLAINLY_FOREIGN: Final[int] = 40

    def __init__(self, tables: Tables) -> None:
        super().__init__()
        self.first_look = FirstLook()
        self.languages = Languages(tables.letter_models)
        self.suspects = Suspects(self.languages.count, tables.honest.habits)

    def doubtful(
        self, batch: Batch, lexicon: Lexicon, is_kept: Tensor, max_length: int
    ) -> tuple[Tensor, Batch, Signs]:
        """The posts that need a closer look or that `is_kept` marks; them as a batch; and its signs."""
        signs = self.first_look(batch, lexicon)
        posts = batch.posts_at(signs.positions)
        points = (signs.points + 2 * signs.is_capital) * ~signs.is_shielded
        is_kept = is_kept | (sum_by(posts, points, batch.post_count()) >= 2)
        is_within = signs.positions - at(batch.boundaries, posts) <= max_length
        kept, rows = find(is_kept), find(at(is_kept, posts) & is_within)
        part = batch.select(kept)
        shifts = at(part.boundaries, totals_before(is_kept)) - batch.boundaries
        return kept, part, moved(signs, rows, at(shifts, at(posts, rows)))

    def forward(
        self, batch: Batch, signs: Signs, lexicon: Lexicon, was_disguised: Tensor, max_length: int
    ) -> tuple[Findings, Tensor]:
        """Also returns, by post, whether it has odd capitals outside its addresses."""
        tokens = tokens_of(batch)
        if batch.size() > max_length:
            tokens.keep(
                find(tokens.starts - at(batch.boundaries, batch.posts_at(tokens.starts)) <= max_length)
            )
        if tokens.count() == 0:
            return no_findings(), marked(nothing(), batch.post_count())
        posts = batch.posts_at(tokens.starts)
        offsets = at(batch.boundaries, posts)
        windows = (tokens.starts - offsets) // self.PASSAGE_LENGTH
        continues = (posts == previous(posts, -1)) & (windows == previous(windows))
        verdicts = self.suspects(batch, tokens, continues, signs, lexicon)
        is_free = ~verdicts.is_shielded
        has_odd_case = marked(at(posts, find(verdicts.has_odd_case & is_free)), batch.post_count())

        passages = (~continues).cumsum(0) - 1
        count = int(passages[-1]) + 1
        points = verdicts.points * is_free
        is_disguised = at(was_disguised, posts)
        has_company = at(sum_by(passages, points, count), passages) + 2 * is_disguised >= 3
        is_suspect = points + has_company >= 2
        # A word that is plainly of another language ends the wide reach, or padding would outvote an attack.
        is_alike = verdicts.language_costs[:, 0] < self.PLAINLY_FOREIGN
        is_open = widened(
            is_suspect & has_company,
            continues & (is_alike | is_suspect) & previous(is_alike | is_suspect),
            self.WIDE_REACH,
        )
        is_open = (is_open | widened(is_suspect, continues, 1)) & is_free
        joins = continues & is_open & previous(is_open)
        firsts, lasts = find(is_open & ~joins), find(is_open & ~following(joins))
        if firsts.size(0) == 0:
            return no_findings(), has_odd_case
        ends = torch.minimum(at(tokens.ends, lasts), at(offsets, lasts) + max_length + 1)
        starts, ends, spans = self._cut(at(tokens.starts, firsts), ends)
        read, span_passages = torch.unique_consecutive(at(passages, at(firsts, spans)), return_inverse=True)

        counts = torch.stack(
            [is_free, is_disguised & ~continues, is_suspect, verdicts.is_term, verdicts.is_habitual], 1
        )
        # The letters of a word that is spelled out are no words of any language.
        is_letter = is_suspect & (tokens.core_ends - tokens.core_starts == 1)
        costs = verdicts.language_costs * (is_free & ~is_letter).unsqueeze(1)
        sums = at(
            sums_by_group(torch.cat([costs, costs * is_open.unsqueeze(1), counts], 1), passages, count), read
        )
        whole, inside, counts = sums.split_with_sizes([costs.size(1), costs.size(1), counts.size(1)], 1)
        languages, priors = self.languages(batch, starts, ends, span_passages, inside, whole - inside)
        listed = self.languages.count
        unlisted_fit = whole[:, :listed].amin(1, keepdim=True) - whole[:, listed:].amin(1, keepdim=True)
        return Findings(
            starts, ends, span_passages, languages, priors, torch.cat([counts, unlisted_fit], 1)
        ), has_odd_case

    def language_costs(self, batch: Batch, lexicon: Lexicon) -> Tensor:
        """[post, language of the model], with the likeliest of all languages at 0."""
        starts, ends = runs(batch.has(chars.LETTER))
        rows = look_up(
            lexicon.common.table, TextHashes(at(batch.alphabet.folded, batch.codes)).of(starts, ends)
        )
        totals = sums_by_group(
            at(lexicon.common.extra_costs, rows), batch.posts_at(starts), batch.post_count()
        )
        return (totals - totals.amin(1, keepdim=True))[:, : self.languages.count]

    def _cut(self, starts: Tensor, ends: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The ranges in parts of bounded length, and the range that each part came from."""
        counts = (ends - starts + (self.LONGEST_SPAN - 1)) // self.LONGEST_SPAN
        ranges, parts = spread(torch.zeros_like(counts), counts)
        part_starts = at(starts, ranges) + parts * self.LONGEST_SPAN
        return part_starts, torch.minimum(part_starts + self.LONGEST_SPAN, at(ends, ranges)), ranges

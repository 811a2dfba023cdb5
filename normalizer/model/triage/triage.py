"""Chooses the spans that the decoder reads, and the languages in which it reads them."""

from typing import Final

import torch
from torch import Tensor, nn

from normalizer.model.lexicon import words
from normalizer.model.lexicon.lexicon import Lexicon, has_trait
from normalizer.model.schema import doubts
from normalizer.model.schema.tables import Tables
from normalizer.model.tensors.hashing import look_up
from normalizer.model.tensors.ranges import (
    at,
    covered,
    find,
    following,
    holds_anywhere,
    previous,
    single,
    spread,
    sum_by,
)
from normalizer.model.text import chars
from normalizer.model.text.batch import Batch
from normalizer.model.text.recognizer import Recognizer
from normalizer.model.text.tokens import Tokens
from normalizer.model.triage.findings import Findings, Scores, no_findings
from normalizer.model.triage.language import Languages, sums_by_group
from normalizer.model.triage.scorer import Scorer
from normalizer.model.triage.shields import shields
from normalizer.model.triage.token_rows import Describer


def in_parts(starts: Tensor, ends: Tensor, longest: int = 1024) -> tuple[Tensor, Tensor, Tensor]:
    """The ranges cut to a length that bounds the decoder's steps, and the range that each part came from."""
    counts = (ends - starts + (longest - 1)) // longest
    ranges, parts = spread(torch.zeros_like(counts), counts)
    part_starts = at(starts, ranges) + parts * longest
    return part_starts, torch.minimum(part_starts + longest, at(ends, ranges)), ranges


class Triage(nn.Module):
    """A token that the scorer suspects is read with its two neighbours."""

    # No word is spread wider, so a span ends there.
    WIDEST_GAP: Final[int] = 64

    recognizer: Recognizer

    def __init__(self, tables: Tables) -> None:
        super().__init__()
        self.recognizer = tables.recognizer
        self.describer, self.scorer = Describer(), Scorer(tables.scorer)
        self.languages = Languages(tables.languages.split(), tables.scorer.languages.split())
        # Below these log odds, the judge would hardly ever pass a repair.
        self.least_odds = round(-4.5 * Scorer.VALUE_UNIT)

    def blanks(self, batch: Batch, lexicon: Lexicon, limits: Tensor) -> Tensor:
        """The positions that are shielded, or from a post's limit on."""
        starts, ends = shields(self.recognizer, batch, lexicon)
        return covered(torch.cat([starts, limits]), torch.cat([ends, batch.boundaries[1:]]))

    def forward(
        self, batch: Batch, blanks: Tensor, lexicon: Lexicon, was_disguised: Tensor
    ) -> tuple[Findings, Scores]:
        """`batch` takes the `blanks` for spaces. `was_disguised` is by post."""
        if not holds_anywhere(~batch.has(chars.SPACE)):
            return no_findings()
        tokens = self.describer(batch, lexicon, was_disguised)
        outputs = self.scorer(tokens)
        odds, is_free = outputs[:, doubts.ANY].long(), ~self._is_kept(batch, lexicon)
        is_suspect = (odds >= self.least_odds) & is_free
        if not holds_anywhere(is_suspect):
            return no_findings()

        starts, ends, passages = tokens.starts, tokens.ends, tokens.passages
        continues, cuts = passages == previous(passages, -1), torch.searchsorted(blanks, starts)
        is_cut_off = cuts != previous(cuts)
        neighbours = continues & ~is_cut_off & (starts - previous(ends) <= self.WIDEST_GAP)
        is_open = (
            is_suspect | neighbours & previous(is_suspect) | following(neighbours & is_suspect)
        ) & is_free
        joins = neighbours & is_open & previous(is_open)
        firsts, lasts = find(is_open & ~joins), find(is_open & ~following(joins))
        span_starts, span_ends, spans = in_parts(at(starts, firsts), at(ends, lasts))
        read, span_passages = torch.unique_consecutive(at(passages, at(firsts, spans)), return_inverse=True)

        rows = find(is_open)
        scored = at(outputs, rows)
        costs = self.languages.costs(scored[:, doubts.DISGUISES :])
        suspects = find(at(is_suspect, rows))
        in_passages = torch.searchsorted(read, at(passages, at(rows, suspects)))
        languages, priors = self.languages(
            self.languages.mean_costs(at(costs, suspects), in_passages, read.size(0)),
            sum_by(span_passages, span_ends - span_starts, read.size(0)),
        )
        counted = [
            torch.ones_like(continues),
            at(was_disguised, tokens.posts) & ~continues,
            is_suspect,
            odds >= 0,
            is_cut_off & continues,
        ]
        surroundings = at(sums_by_group(torch.stack(counted, 1), passages, int(passages[-1]) + 1), read)
        return (
            Findings(span_starts, span_ends, span_passages, languages, priors, surroundings),
            Scores(at(starts, rows), scored[:, : doubts.DISGUISES].long(), costs),
        )

    def _is_kept(self, batch: Batch, lexicon: Lexicon) -> Tensor:
        """By token: whether the operator wants it left as typed."""
        if lexicon.own_words.size(0) == 1:
            return single(0) > 0
        tokens = Tokens(batch)
        hashes = batch.folded_hashes().of(tokens.core_starts, tokens.core_ends)
        return has_trait(lexicon, look_up(lexicon.own_words, hashes), words.KEPT)

    def language_costs(self, batch: Batch, lexicon: Lexicon) -> Tensor:
        """[post, language of the model], with the likeliest of all languages at 0."""
        count = batch.post_count()
        if not holds_anywhere(~batch.has(chars.SPACE)):
            return torch.zeros([count, self.languages.count], dtype=torch.int64)
        tokens = self.describer(batch, lexicon, torch.zeros([count], dtype=torch.bool))
        costs = self.languages.costs(self.scorer(tokens)[:, doubts.DISGUISES :])
        return self.languages.mean_costs(costs, tokens.posts, count)

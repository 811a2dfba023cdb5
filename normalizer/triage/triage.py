"""Chooses the posts and spans that the decoder reads, and the languages in which it reads them."""

from typing import Final, NamedTuple

import torch
from torch import Tensor, nn

from normalizer.lexicon import words
from normalizer.lexicon.lexicon import Lexicon, has_trait
from normalizer.model.tables import Tables
from normalizer.tensors.hashing import TextHashes, look_up
from normalizer.tensors.ranges import (
    at,
    between,
    covered,
    find,
    following,
    has,
    is_one_of,
    last_true,
    marked,
    members,
    previous,
    runs,
    single,
    spread,
    sum_by,
    totals_before,
)
from normalizer.text import chars
from normalizer.text.batch import Batch
from normalizer.text.recognizer import Recognizer
from normalizer.text.tokens import Tokens
from normalizer.triage.findings import Findings, no_findings
from normalizer.triage.first_look import FirstLook, Words, odd_capitals
from normalizer.triage.language import Languages, sums_by_group
from normalizer.triage.shields import shields
from normalizer.triage.wording import Wording


class Doubtful(NamedTuple):
    """What the first look saw in the posts that go on."""

    words: Words
    blanks: Tensor  # the positions that are shielded, or past the limit of length
    has_odd_case: Tensor  # by post, outside those


def nearby(values: Tensor, continues: Tensor, steps: int) -> Tensor:
    """The sum over each item and its neighbours so many steps away.

    `continues` says if an item neighbours the one before.
    """
    # Each group starts further from the last than a neighbour can be.
    places = torch.arange(values.size(0)).add_((~continues).cumsum(0), alpha=steps)
    width = 2 * steps + 1
    totals = sum_by(places + (steps + 1), values, int(places[-1]) + width + 1).cumsum_(0)
    return between(totals, places, places + width)


def in_parts(starts: Tensor, ends: Tensor, longest: int = 1024) -> tuple[Tensor, Tensor, Tensor]:
    """The ranges cut to a length that bounds the decoder's steps, and the range that each part came from."""
    counts = (ends - starts + (longest - 1)) // longest
    ranges, parts = spread(torch.zeros_like(counts), counts)
    part_starts = at(starts, ranges) + parts * longest
    return part_starts, torch.minimum(part_starts + longest, at(ends, ranges)), ranges


class Triage(nn.Module):
    """A suspect token is read with its neighbours, and with more of them if it has company."""

    # Language and evidence are judged for each passage, so that padding cannot dilute them.
    PASSAGE_LENGTH: Final[int] = 512
    # Signs that are further apart than this many tokens are no company for each other.
    COMPANY: Final[int] = 8
    # In company, even familiar words this far from a suspect may be slips or fragments.
    WIDE_REACH: Final[int] = 5
    PLAINLY_FOREIGN: Final[int] = 40
    # A row of suspects may run so far into the next passage, so that no spelled-out word is cut in two.
    LONGEST_OVERRUN: Final[int] = 128
    # No word is spread wider, so a span ends there.
    WIDEST_GAP: Final[int] = 64

    recognizer: Recognizer

    def __init__(self, tables: Tables) -> None:
        super().__init__()
        self.recognizer, self.habits = tables.recognizer, tables.honest.habits
        self.first_look = FirstLook()
        self.languages = Languages(tables.letter_models)
        self.wording = Wording(self.languages.count, tables.lexicon.common.extra_costs.size(1))

    def doubtful(
        self, batch: Batch, lexicon: Lexicon, is_kept: Tensor, limits: Tensor
    ) -> tuple[Tensor, Batch, Doubtful]:
        """The posts that need a closer look or that `is_kept` marks; them as a batch; and what was seen.

        `limits` are by post: the position from which its words are not read.
        """
        starts, ends = shields(self.recognizer, batch, lexicon)
        blanks = covered(torch.cat([starts, limits]), torch.cat([ends, batch.boundaries[1:]]))
        visible = batch.blanked(blanks)
        capitals = odd_capitals(visible)
        seen = self.first_look(visible, blanks, capitals, lexicon)
        first_words = torch.searchsorted(seen.starts, batch.boundaries)
        points = at(totals_before(seen.wording + seen.marks), first_words).diff()
        has_odd_case = batch.count_by_post(capitals) > 0
        kept = find(is_kept | has_odd_case | (points >= 2))

        part = batch if kept.size(0) == batch.post_count() else batch.select(kept)
        if kept.size(0) == 0 or kept.size(0) == batch.post_count():
            return kept, part, Doubtful(seen, blanks, has_odd_case)
        shifts = part.boundaries[:-1] - at(batch.boundaries, kept)
        posts, rows = members(first_words, kept)
        word_shifts = at(shifts, posts)
        moved = Words(
            at(seen.starts, rows) + word_shifts,
            at(seen.ends, rows) + word_shifts,
            at(seen.hashes, rows),
            at(seen.ids, rows),
            at(seen.wording, rows),
            at(seen.marks, rows),
        )
        posts, rows = members(torch.searchsorted(blanks, batch.boundaries), kept)
        return kept, part, Doubtful(moved, at(blanks, rows) + at(shifts, posts), at(has_odd_case, kept))

    def forward(self, whole: Batch, doubtful: Doubtful, lexicon: Lexicon, was_disguised: Tensor) -> Findings:
        """`was_disguised` is by post: whether the character stage changed it."""
        batch, seen = whole.blanked(doubtful.blanks), doubtful.words
        if seen.starts.size(0) == 0:
            return no_findings()
        starts, ends = runs(~batch.has(chars.SPACE))
        holders = torch.searchsorted(ends, seen.starts, right=True)
        posts = batch.posts_at(starts)
        continues = self._continues(starts - at(batch.boundaries, posts), ends - starts, posts)
        passages = (~continues).cumsum(0) - 1
        count, word_passages = int(passages[-1]) + 1, at(passages, holders)

        # [word, language]: what more it costs there than where it is commonest.
        common_rows = look_up(lexicon.common.table, seen.hashes)
        costs = at(lexicon.common.extra_costs, common_rows).float()
        fits = sums_by_group(costs, word_passages, count)
        wording, traits = self.wording(batch, seen, word_passages, fits, lexicon)
        is_habit = look_up(self.habits, seen.hashes) > 0
        points = sum_by(holders, (wording >> is_habit.long()) + seen.marks, starts.size(0)).clamp_max_(2)
        is_kept = self._is_kept(batch, lexicon)
        points *= ~(is_kept | self._is_number(batch, starts, ends))

        is_disguised = at(was_disguised, posts)
        has_company = nearby(points, continues, self.COMPANY) + 2 * is_disguised >= 3
        is_suspect = (points + has_company >= 2) & ~is_kept
        cuts = torch.searchsorted(doubtful.blanks, starts)
        is_cut_off = cuts != previous(cuts)
        neighbours = continues & ~is_cut_off & (starts - previous(ends) <= self.WIDEST_GAP)
        # A word that is plainly of another language ends the wide reach, or padding would outvote an attack.
        is_alike = is_suspect | ~marked(
            at(holders, find(costs[:, 0] >= self.PLAINLY_FOREIGN)), starts.size(0)
        )
        is_open = nearby(
            is_suspect & has_company, neighbours & is_alike & previous(is_alike), self.WIDE_REACH
        )
        is_open = (is_open + nearby(is_suspect, neighbours, 1) > 0) & ~is_kept
        joins = neighbours & is_open & previous(is_open)
        firsts, lasts = find(is_open & ~joins), find(is_open & ~following(joins))
        if firsts.size(0) == 0:
            return no_findings()
        span_starts, span_ends, spans = in_parts(at(starts, firsts), at(ends, lasts))
        read, span_passages = torch.unique_consecutive(at(passages, at(firsts, spans)), return_inverse=True)

        is_inside = at(is_open, holders)
        # A single letter in a span is more likely a part of a spaced word than a word, so it has no vote.
        rows, others = find(is_inside & (seen.ends - seen.starts > 1)), find(~is_inside)
        inside = at(sums_by_group(at(costs, rows), at(word_passages, rows), count), read)
        outside = at(sums_by_group(at(costs, others), at(word_passages, others), count), read)
        languages, priors = self.languages(batch, span_starts, span_ends, span_passages, inside, outside)
        fits = at(fits, read)
        listed = self.languages.count
        unlisted_fit = fits[:, :listed].amin(1, keepdim=True) - fits[:, listed:].amin(1, keepdim=True)
        by_token = torch.stack([torch.ones_like(continues), is_disguised & ~continues, is_suspect], 1)
        by_word = torch.stack([has(traits, words.SENSITIVE), is_habit, common_rows > 0], 1)
        counts = [
            sums_by_group(by_token, passages, count),
            sums_by_group(by_word, word_passages, count),
            sum_by(passages, is_cut_off & continues, count).unsqueeze(1),
        ]
        surroundings = torch.cat([at(torch.cat(counts, 1), read), unlisted_fit], 1)
        return Findings(span_starts, span_ends, span_passages, languages, priors, surroundings)

    def _continues(self, offsets: Tensor, lengths: Tensor, posts: Tensor) -> Tensor:
        """By token: whether it is in the passage of the one before."""
        in_post = posts == previous(posts, -1)
        if int(offsets.max()) < self.PASSAGE_LENGTH:
            return in_post
        is_short = lengths <= 2
        row_offsets = at(offsets, last_true(~(in_post & is_short & previous(is_short))))
        windows = torch.maximum(row_offsets, offsets - self.LONGEST_OVERRUN) // self.PASSAGE_LENGTH
        return in_post & (windows == previous(windows))

    def _is_kept(self, batch: Batch, lexicon: Lexicon) -> Tensor:
        """By token: whether the operator wants it left as typed."""
        if lexicon.own_words.size(0) == 1:
            return single(0) > 0
        tokens = Tokens(batch)
        hashes = TextHashes(at(batch.alphabet.folded, batch.codes)).of(tokens.core_starts, tokens.core_ends)
        return has_trait(lexicon, look_up(lexicon.own_words, hashes), words.KEPT)

    def _is_number(self, batch: Batch, starts: Tensor, ends: Tensor) -> Tensor:
        is_letterless = between(totals_before(batch.has(chars.LETTER)), starts, ends) == 0
        has_digits = between(totals_before(batch.has(chars.DIGIT)), starts, ends) > 1
        return is_letterless & has_digits & ~is_one_of(at(batch.codes, starts), "@|")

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

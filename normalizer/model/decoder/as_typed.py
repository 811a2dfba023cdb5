"""The candidates that need no lexicon word: the text as it stands, numbers, and words nobody has listed."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from normalizer.model.decoder.proposers import WordDefense, bits_of
from normalizer.model.decoder.readings import (
    Candidates,
    concatenate_candidates,
    no_candidates,
    select_candidates,
)
from normalizer.model.decoder.skipping import Skipping
from normalizer.model.decoder.spans import Spans
from normalizer.model.lexicon import costs, words
from normalizer.model.lexicon.known_words import facts_about
from normalizer.model.lexicon.lexicon import cost_of
from normalizer.model.schema import parameters
from normalizer.model.tensors.ranges import (
    at,
    between,
    find,
    following,
    holds_anywhere,
    marked,
    previous,
    sum_by,
    sum_over,
)
from normalizer.model.text import chars


class Spelling(NamedTuple):
    """By piece: what it costs letter by letter, with every look-alike taken for its nearest letter."""

    whole: Tensor
    continued: Tensor  # as more of the piece before it
    oddities: Tensor  # how many of its characters are neither plain letters nor digits
    folding: Tensor  # the defenses that make those plain
    is_readable: Tensor


class AsTyped(nn.Module):
    def __init__(self, defenses: Sequence[WordDefense]) -> None:
        super().__init__()
        self.script_folders = bits_of(defense for defense in defenses if defense.folds_scripts)
        self.accent_folders = bits_of(defense for defense in defenses if defense.folds_accents)

    def forward(self, spans: Spans, skipping: Skipping, enabled: int) -> Candidates:
        spelling = self._spelling(spans, enabled)
        starts, ends, word_ids = spans.piece_starts, spans.piece_ends, spans.piece_words
        is_number = spans.text.has_at(starts, chars.DIGIT)
        prices = torch.where(word_ids == words.UNKNOWN, spelling.whole, cost_of(spans.lexicon, word_ids))
        prices = torch.where(is_number, parameters.NUMBER + parameters.DIGIT * (ends - starts), prices)
        # A word of another language is priced by that language. An accented one tells more.
        borrowed, _, languages = facts_about(spans.lexicon.known, spans.piece_hashes)
        borrowed += torch.where(spelling.oddities > 0, parameters.BORROWING, parameters.PLAIN_BORROWING)
        is_borrowed = (languages > 0) & (ends - starts > torch.where(spelling.oddities > 0, 1, 3))
        prices = torch.where(is_borrowed, torch.minimum(prices, borrowed), prices)
        word_ids = word_ids.masked_fill(is_number, words.NUMBER)
        pieces = Candidates(starts, ends, word_ids, prices, torch.zeros_like(starts))

        tails = self._tails(spans, skipping, spelling, is_number)
        return concatenate_candidates([pieces, self._cores(spans), tails, self._possessives(spans, skipping)])

    def _cores(self, spans: Spans) -> Candidates:
        """Cores as one honest thing: `don't`, `PS5`, `U.S.A`, `plss`. A stronger disguise still wins."""
        starts, ends, word_ids = spans.tokens.core_starts, spans.tokens.core_ends, spans.core_words
        has_pieces = sum_over(marked(spans.piece_starts, spans.text.size()), starts, ends) > 1
        prices = parameters.ODD_TOKEN + between(spans.honest_totals, starts, ends)
        prices = torch.where(word_ids == words.UNKNOWN, prices, cost_of(spans.lexicon, word_ids))
        prices.masked_fill_(~has_pieces, costs.IMPOSSIBLE)
        is_habit = spans.habit_costs > 0
        prices = torch.where(is_habit, torch.minimum(prices, spans.habit_costs + parameters.HABIT), prices)
        cores = Candidates(starts, ends, word_ids, prices, torch.zeros_like(starts))
        return select_candidates(cores, find(has_pieces | is_habit))

    def _spelling(self, spans: Spans, enabled: int) -> Spelling:
        text, starts, ends = spans.text, spans.piece_starts, spans.piece_ends
        table = spans.lexicon.letter_pair_costs
        width, pair_costs = table.size(2), table.view(-1)
        letters, rows = spans.nearest_letters, at(spans.letter_rows, starts)
        firsts, lasts = at(letters, starts), rows + at(letters, ends - 1)
        inner = sum_over(
            at(pair_costs, (spans.letter_rows + letters) * width + following(letters)), starts, ends - 1
        )
        closing = at(pair_costs, lasts * width)
        whole = parameters.UNKNOWN_WORD + at(pair_costs, rows * width + firsts) + inner + closing
        continued = at(pair_costs, previous(lasts) * width + firsts) - previous(closing) + inner + closing

        odd = find(text.has(chars.SOLID) & ~text.has(chars.PLAIN | chars.DIGIT))
        whole = whole.clamp(min=parameters.CHEAPEST_UNKNOWN)
        if odd.size(0) == 0:
            zeros = torch.zeros_like(starts)
            return Spelling(whole, continued, zeros, zeros, zeros == 0)
        pieces = torch.searchsorted(ends, odd, right=True)
        count = starts.size(0)
        oddities = torch.bincount(pieces, minlength=count)
        foreign = sum_by(pieces, text.has_at(odd, chars.FOREIGN), count)
        folding = self.script_folders * (foreign > 0) + self.accent_folders * (oddities > foreign)
        is_readable = (sum_by(pieces, at(letters, odd) == 0, count) == 0) & ((folding & enabled) == folding)
        whole += parameters.ODD_LETTER * oddities
        could_pass = (sum_by(pieces, text.has_at(odd, chars.LOOK_ALIKE), count) == oddities) & (oddities > 2)
        other_script = parameters.OTHER_SCRIPT_LETTER * (oddities + 2) + parameters.COULD_PASS * could_pass
        whole = torch.where(sum_over(text.has(chars.OWN_SCRIPT), starts, ends) > 0, whole, other_script)
        return Spelling(whole, continued, oddities, folding, is_readable)

    def _tails(self, spans: Spans, skipping: Skipping, spelling: Spelling, is_number: Tensor) -> Candidates:
        """A tail takes in the gap before its piece, and lets the word before it go on."""
        starts, ends = spans.piece_starts, spans.piece_ends
        gap_starts = previous(ends)
        may_continue = (
            (at(skipping.reach, gap_starts) >= starts) & (starts > gap_starts) & spelling.is_readable
        )
        may_continue &= previous(is_number) | ~is_number
        if not holds_anywhere(may_continue):
            return no_candidates()

        prices = spelling.continued.clamp(min=parameters.DIGIT) + parameters.FOLDING * spelling.oddities
        prices = torch.where(is_number, parameters.DIGIT * (ends - starts), prices)
        prices += parameters.TAIL_GAP_WEIGHT * skipping.cost(gap_starts, starts)
        defenses = skipping.defenses_in(gap_starts, starts) | spelling.folding
        tails = Candidates(gap_starts, ends, words.TAIL + is_number.long(), prices, defenses)
        return select_candidates(tails, find(may_continue))

    def _possessives(self, spans: Spans, skipping: Skipping) -> Candidates:
        """An `'s` may follow any word, with or without separators around its apostrophe."""
        endings = at(spans.lexicon.scripts.possessives, at(spans.languages, spans.piece_starts))
        lone = find(
            (spans.piece_ends - spans.piece_starts == 1) & (at(spans.folded, spans.piece_starts) == endings)
        )
        if lone.size(0) == 0:
            return no_candidates()
        starts, gap_starts = at(spans.piece_starts, lone), at(previous(spans.piece_ends), lone)
        has_apostrophe = sum_over(spans.text.has(chars.APOSTROPHE), gap_starts, starts) > 0
        is_broken = (starts - gap_starts > 1) | (gap_starts == 0)
        word_ids = torch.full_like(starts, words.POSSESSIVE)
        prices = cost_of(spans.lexicon, word_ids) + skipping.cost(gap_starts, starts) * is_broken
        found = Candidates(
            gap_starts, starts + 1, word_ids, prices, skipping.defenses_in(gap_starts, starts) * is_broken
        )
        return select_candidates(
            found, find(has_apostrophe & (~is_broken | (at(skipping.reach, gap_starts) >= starts)))
        )

"""The candidates that need no lexicon word: the text as it stands, numbers, and words nobody has listed."""

from typing import Final, NamedTuple

import torch
from torch import Tensor, nn

from normalizer.catalog import mask_of
from normalizer.decoder.readings import Candidates, concatenate_candidates, no_candidates, select_candidates
from normalizer.decoder.skipping import Skipping
from normalizer.decoder.spans import Spans
from normalizer.model import chars, words
from normalizer.model.hashing import TextHashes, look_up
from normalizer.model.lexicon import cost_of, has_trait
from normalizer.model.tensors import at, between, find, following, previous, sum_by, totals_before
from normalizer.tables.vocabulary import UNKNOWN_WORD_COST


class Spelling(NamedTuple):
    """By piece: what it costs letter by letter, with every look-alike taken for its nearest letter."""

    whole: Tensor
    continued: Tensor  # as more of the piece before it
    oddities: Tensor  # how many of its characters are neither plain letters nor digits
    folding: Tensor  # the defenses that make those plain
    is_readable: Tensor


class AsTyped(nn.Module):
    UNKNOWN_WORD: Final[int] = UNKNOWN_WORD_COST
    # An unknown word is rarer than every listed one.
    CHEAPEST_UNKNOWN: Final[int] = 220
    # Most unknown words are names, so one with a capital pays only this share, in percent.
    NAME_SHARE: Final[int] = 80
    # And at most this, since names are often made of words: `Bridgehouse`, `getUserName`.
    NAME: Final[int] = 130
    NAME_LETTER: Final[int] = 13
    # What `Zürich` costs over `Zurich`, for each accent.
    HONEST_ACCENT: Final[int] = 30
    # No name is an everyday word with an accent on it.
    EVERYDAY_COST: Final[int] = 95
    ACCENT: Final[int] = 40
    # For a letter of another script among Latin ones.
    STRAY_LETTER: Final[int] = 100
    # A word wholly in another script, and what more it costs when every letter could pass for a Latin one.
    OTHER_SCRIPT: Final[int] = 40
    OTHER_SCRIPT_LETTER: Final[int] = 20
    ALL_LOOK_ALIKES: Final[int] = 110
    # For reading one look-alike in a tail as its letter.
    FOLDING: Final[int] = 15
    NUMBER: Final[int] = 55
    DIGIT: Final[int] = 15

    # A longer familiar word is not the tail of an unknown one.
    LONGEST_FAMILIAR_TAIL: Final[int] = 3
    # No lexicon vouches for a tail, so the gap before it counts this many times.
    TAIL_GAP_WEIGHT: Final[int] = 2

    def __init__(self) -> None:
        super().__init__()
        self.homoglyphs = mask_of(["homoglyphs"])
        self.accents = mask_of(["accents"])

    def forward(self, spans: Spans, skipping: Skipping, enabled: int) -> Candidates:
        spelling = self._spelling(spans, enabled)
        starts, ends, word_ids = spans.piece_starts, spans.piece_ends, spans.piece_words
        is_number = spans.text.has_at(starts, chars.DIGIT)
        prices = torch.where(word_ids == words.UNKNOWN, spelling.whole, cost_of(spans.lexicon, word_ids))
        prices = torch.where(is_number, self.NUMBER + self.DIGIT * (ends - starts), prices)

        odd = find(spelling.oddities)
        if odd.size(0) > 0:
            odd_words, odd_costs = self._odd_pieces(spans, odd, at(prices, odd), at(spelling.oddities, odd))
            word_ids, prices = word_ids.scatter(0, odd, odd_words), prices.scatter(0, odd, odd_costs)
        unknown = torch.zeros_like(starts)
        pieces = Candidates(starts, ends, word_ids.masked_fill(is_number, words.NUMBER), prices, unknown)

        tails = self._tails(spans, skipping, spelling, is_number)
        return concatenate_candidates([pieces, tails, self._possessives(spans, skipping)])

    def _spelling(self, spans: Spans, enabled: int) -> Spelling:
        text, starts, ends = spans.text, spans.piece_starts, spans.piece_ends
        table = spans.lexicon.letter_pair_costs
        width, pair_costs = table.size(1), table.view(-1)
        letters = at(text.alphabet.nearest_letters, text.codes).long()
        firsts, lasts = at(letters, starts), at(letters, ends - 1)
        inner = between(totals_before(at(pair_costs, letters * width + following(letters))), starts, ends - 1)
        closing = at(pair_costs, lasts * width)
        whole = self.UNKNOWN_WORD + at(pair_costs, firsts) + inner + closing
        is_name = text.has_at(starts, chars.UPPER) | (
            between(totals_before(spans.opens_hump), starts, ends) > 0
        )
        as_name = torch.minimum(
            whole * self.NAME_SHARE // 100, self.NAME + self.NAME_LETTER * (ends - starts)
        )
        whole = torch.where(is_name, as_name, whole)
        continued = at(pair_costs, previous(lasts) * width + firsts) - previous(closing) + inner + closing

        odd = find(text.has(chars.SOLID) & ~text.has(chars.PLAIN | chars.DIGIT))
        whole = whole.clamp(min=self.CHEAPEST_UNKNOWN)
        if odd.size(0) == 0:
            zeros = torch.zeros_like(starts)
            return Spelling(whole, continued, zeros, zeros, zeros == 0)
        pieces = torch.searchsorted(ends, odd, right=True)
        count = starts.size(0)
        oddities = torch.bincount(pieces, minlength=count)
        foreign = sum_by(pieces, text.has_at(odd, chars.FOREIGN), count)
        folding = self.homoglyphs * (foreign > 0) + self.accents * (oddities > foreign)
        is_readable = (sum_by(pieces, at(letters, odd) == 0, count) == 0) & ((folding & enabled) == folding)
        return Spelling(whole, continued, oddities, folding, is_readable)

    def _odd_pieces(
        self, spans: Spans, odd: Tensor, prices: Tensor, oddities: Tensor
    ) -> tuple[Tensor, Tensor]:
        """The words and costs of pieces with accents or another script's letters, as they stand."""
        text = spans.text.excerpt(at(spans.piece_starts, odd), at(spans.piece_ends, odd))
        starts, lengths = text.boundaries[:-1] + 1, text.lengths()
        latin, foreign = text.count_flag_by_post(chars.LATIN), text.count_flag_by_post(chars.FOREIGN)
        is_unknown = at(spans.piece_words, odd) == words.UNKNOWN
        prices = prices + is_unknown * (
            self.ACCENT * oddities + self.STRAY_LETTER * torch.minimum(foreign, latin)
        )

        could_pass = (text.count_flag_by_post(chars.LOOK_ALIKE) == lengths) & (lengths > 2)
        other_script = (
            self.OTHER_SCRIPT + self.OTHER_SCRIPT_LETTER * lengths + self.ALL_LOOK_ALIKES * could_pass
        )
        prices = torch.where(latin == 0, torch.minimum(prices, other_script), prices)

        # A name or a listed word with accents is about as likely as without them, and has the same company.
        bare_codes = at(text.alphabet.lower_codes, at(text.alphabet.nearest_letters, text.codes).long())
        solids = find(~text.has(chars.MARK))
        bare_lengths = lengths - text.count_flag_by_post(chars.MARK)
        bare_ends = (bare_lengths + 1).cumsum(0)
        bare_words = look_up(
            spans.lexicon.table, TextHashes(at(bare_codes, solids)).of(bare_ends - bare_lengths, bare_ends)
        )
        is_spelled_so = (foreign == 0) & (
            ~is_unknown | text.has_at(starts, chars.UPPER) | (bare_lengths < lengths)
        )
        is_spelled_so &= cost_of(spans.lexicon, bare_words) > self.EVERYDAY_COST
        is_spelled_so &= (text.count_flag_by_post(chars.UPPER) <= text.has_at(starts, chars.UPPER).long()) | (
            text.count_flag_by_post(chars.LOWER) == 0
        )
        is_spelled_so &= ~has_trait(spans.lexicon, bare_words, words.SENSITIVE)
        is_spelled_so &= (bare_words != words.UNKNOWN) & (oddities * 2 <= lengths + 1)
        bare_costs = torch.minimum(prices, cost_of(spans.lexicon, bare_words) + self.HONEST_ACCENT * oddities)
        word_ids = torch.where(is_spelled_so, bare_words, at(spans.piece_words, odd))
        return word_ids, torch.where(is_spelled_so, bare_costs, prices)

    def _tails(self, spans: Spans, skipping: Skipping, spelling: Spelling, is_number: Tensor) -> Candidates:
        """A tail takes in the gap before its piece, and lets the word before it go on."""
        starts, ends = spans.piece_starts, spans.piece_ends
        gap_starts = previous(ends)
        may_continue = (
            (at(skipping.reach, gap_starts) >= starts) & (starts > gap_starts) & spelling.is_readable
        )
        may_continue &= previous(is_number) | ~is_number
        is_familiar = has_trait(spans.lexicon, spans.piece_words, words.STANDALONE)
        may_continue &= (ends - starts <= self.LONGEST_FAMILIAR_TAIL) | ~is_familiar

        prices = spelling.continued.clamp(min=self.DIGIT) + self.FOLDING * spelling.oddities
        prices = torch.where(is_number, self.DIGIT * (ends - starts), prices)
        prices += self.TAIL_GAP_WEIGHT * skipping.cost(gap_starts, starts)
        defenses = skipping.defenses_in(gap_starts, starts) | spelling.folding
        tails = Candidates(gap_starts, ends, words.TAIL + is_number.long(), prices, defenses)
        return select_candidates(tails, find(may_continue))

    def _possessives(self, spans: Spans, skipping: Skipping) -> Candidates:
        """An `'s` may follow any word, with or without separators around its apostrophe."""
        lone = find(
            (spans.piece_ends - spans.piece_starts == 1) & (at(spans.folded, spans.piece_starts) == ord("s"))
        )
        if lone.size(0) == 0:
            return no_candidates()
        starts, gap_starts = at(spans.piece_starts, lone), at(previous(spans.piece_ends), lone)
        has_apostrophe = between(totals_before(spans.text.has(chars.APOSTROPHE)), gap_starts, starts) > 0
        is_broken = (starts - gap_starts > 1) | (gap_starts == 0)
        word_ids = torch.full_like(starts, words.POSSESSIVE)
        prices = cost_of(spans.lexicon, word_ids) + skipping.cost(gap_starts, starts) * is_broken
        found = Candidates(
            gap_starts, starts + 1, word_ids, prices, skipping.defenses_in(gap_starts, starts) * is_broken
        )
        return select_candidates(
            found, find(has_apostrophe & (~is_broken | (at(skipping.reach, gap_starts) >= starts)))
        )

"""The candidates that need no lexicon word: the text as it stands, numbers, and words nobody has listed."""

from typing import Final

import torch
from torch import Tensor, nn

from normalizer.catalog import mask_of
from normalizer.decoder.readings import Candidates, concatenate_candidates, select_candidates
from normalizer.decoder.skipping import Skipping
from normalizer.decoder.spans import Spans
from normalizer.model import chars, words
from normalizer.model.lexicon import cost_of, has_trait
from normalizer.model.tensors import at, between, filled, find, following, previous, totals_before
from normalizer.tables.vocabulary import UNKNOWN_WORD_COST
from normalizer.triage.shapes import Shapes


class AsTyped(nn.Module):
    UNKNOWN_WORD: Final[int] = UNKNOWN_WORD_COST
    # An unknown word is rarer than every listed one.
    CHEAPEST_UNKNOWN: Final[int] = 200
    # Most unknown words are names, so one with a capital pays only this share, in percent.
    NAME_SHARE: Final[int] = 80
    ACCENT: Final[int] = 40
    # For a letter of another script among Latin ones.
    STRAY_LETTER: Final[int] = 100
    # For reading an unknown word's look-alikes as letters.
    FOLDING: Final[int] = 15
    NUMBER: Final[int] = 55
    DIGIT: Final[int] = 15
    # A capital after a small letter starts a new word.
    CAPITAL_IN_TAIL: Final[int] = 60
    # A longer familiar word is not the tail of an unknown one.
    LONGEST_FAMILIAR_TAIL: Final[int] = 3

    # What honest chunks of a few shapes cost at most. Only a disguise that gains more is read into them.
    CODE: Final[int] = 100
    CODE_CHARACTER: Final[int] = 20
    MIXED_CODE_CHARACTER: Final[int] = 32
    ABBREVIATION: Final[int] = 160
    HYPHENATED: Final[int] = 160

    def __init__(self) -> None:
        super().__init__()
        self.homoglyphs = mask_of(["homoglyphs"])
        self.accents = mask_of(["accents"])

    def forward(self, spans: Spans, skipping: Skipping, enabled: int) -> Candidates:
        text, lexicon = spans.text, spans.lexicon
        starts, ends, word_ids = spans.piece_starts, spans.piece_ends, spans.piece_words
        is_number = text.has_at(starts, chars.DIGIT)
        first_letters, last_letters, inner_costs = self._spelling(spans)
        no_letter = torch.zeros_like(starts)
        closing = self._pair_costs(spans, last_letters, no_letter)
        spelled = (
            self.UNKNOWN_WORD + self._pair_costs(spans, no_letter, first_letters) + inner_costs + closing
        )

        latin = between(totals_before(text.has(chars.LATIN)), starts, ends)
        unplain = ends - starts - between(totals_before(text.has(chars.PLAIN | chars.DIGIT)), starts, ends)
        foreign = between(totals_before(text.has(chars.FOREIGN)), starts, ends)
        is_name = text.has_at(starts, chars.UPPER)
        spelled = torch.where(is_name, spelled * self.NAME_SHARE // 100, spelled).clamp(
            min=self.CHEAPEST_UNKNOWN
        )
        oddness = self.ACCENT * unplain + self.STRAY_LETTER * torch.minimum(foreign, latin)
        number_costs = self.NUMBER + self.DIGIT * (ends - starts)
        prices = torch.where(word_ids == words.UNKNOWN, spelled + oddness, cost_of(lexicon, word_ids))
        prices = torch.where(is_number, number_costs, prices)
        pieces = Candidates(starts, ends, word_ids.masked_fill(is_number, words.NUMBER), prices, no_letter)

        folding = self.homoglyphs * (foreign > 0) + self.accents * (unplain > foreign)
        is_readable = at(text.alphabet.nearest_letters, text.codes) > 0
        may_fold = between(totals_before(is_readable), starts, ends) == ends - starts
        may_fold &= (folding & enabled) == folding
        folded = Candidates(starts, ends, no_letter, spelled + self.FOLDING * unplain, folding)
        folded = select_candidates(
            folded, find(may_fold & (unplain > 0) & (latin > 0) & (word_ids == words.UNKNOWN))
        )

        # A tail takes the gap before its piece, and lets the word before it go on.
        gap_starts = previous(ends)
        joining = self._pair_costs(spans, previous(last_letters), first_letters) - previous(closing)
        tail_costs = (joining + inner_costs + closing).clamp(min=self.DIGIT) + self.FOLDING * unplain
        tail_costs += self.CAPITAL_IN_TAIL * (is_name & text.has_at(gap_starts - 1, chars.LOWER))
        tail_costs = torch.where(is_number, self.DIGIT * (ends - starts), tail_costs) + skipping.cost(
            gap_starts, starts
        )
        tail_words = torch.where(is_number, words.NUMBER_TAIL, words.TAIL)
        tails = Candidates(
            gap_starts, ends, tail_words, tail_costs, skipping.defenses_in(gap_starts, starts) | folding
        )
        may_continue = (
            (at(skipping.reach, gap_starts) >= starts)
            & (starts > gap_starts)
            & (is_number == previous(is_number))
        )
        may_continue &= (
            is_number
            | (ends - starts <= self.LONGEST_FAMILIAR_TAIL)
            | ~has_trait(lexicon, word_ids, words.STANDALONE)
        )
        tails = select_candidates(tails, find(may_continue & may_fold | may_continue & is_number))
        return concatenate_candidates([pieces, folded, tails, self._whole_cores(spans)])

    def _spelling(self, spans: Spans) -> tuple[Tensor, Tensor, Tensor]:
        """By piece: its first letter, its last, and the cost of the letter pairs within it."""
        letters = at(spans.text.alphabet.nearest_letters, spans.text.codes).long()
        pairs_before = totals_before(self._pair_costs(spans, letters, following(letters)))
        starts, lasts = spans.piece_starts, spans.piece_ends - 1
        return at(letters, starts), at(letters, lasts), between(pairs_before, starts, lasts)

    def _pair_costs(self, spans: Spans, letters: Tensor, next_letters: Tensor) -> Tensor:
        table = spans.lexicon.letter_pair_costs
        return at(table.view(-1), letters * table.size(1) + next_letters)

    def _whole_cores(self, spans: Spans) -> Candidates:
        """Cores of several pieces that are one thing: `don't`, `PS5`, `U.S.A`, `e-mail`."""
        chunks, lexicon = spans.chunks, spans.lexicon
        piece_marks = torch.bincount(spans.piece_starts, minlength=spans.text.size())
        chosen = find(between(totals_before(piece_marks), chunks.core_starts, chunks.core_ends) > 1)
        shapes = Shapes(spans.text, chunks, chosen, lexicon)
        word_ids = at(spans.core_words, chosen)
        is_honest = word_ids != words.UNKNOWN
        prices = torch.where(is_honest, cost_of(lexicon, word_ids), 1 << 20)

        is_capitals = shapes.count_flag(chars.LOWER) == 0
        is_plain = shapes.count_flag(chars.PLAIN) == shapes.letters
        hyphens, dots = shapes.count_of("-"), shapes.count_of(".")
        is_code = (
            is_plain & (shapes.digits > 0) & (shapes.inner_marks == hyphens + dots + shapes.count_of(",:/"))
        )
        is_code &= shapes.inner_marks * 2 <= shapes.solids
        is_simple_code = is_code & ((shapes.pieces == 2) & (shapes.letters <= 4) | (shapes.letters == 0))
        is_abbreviation = (
            (shapes.lone_letters == shapes.pieces)
            & (dots == shapes.inner_marks)
            & (dots == shapes.pieces - 1)
        )
        is_closed = shapes.text.codes_at(shapes.core_ends) == ord(".")
        is_abbreviation &= is_plain & ((shapes.pieces <= 3) | is_capitals & is_closed)
        is_hyphenated = (
            (hyphens == 1) & (shapes.inner_marks == 1) & (shapes.strange_pieces == 0) & (shapes.pieces == 2)
        )
        for applies, price in [
            (is_simple_code, self.CODE + self.CODE_CHARACTER * shapes.solids),
            (is_code & is_capitals, self.CODE + self.MIXED_CODE_CHARACTER * shapes.solids),
            (is_abbreviation, filled(chosen, self.ABBREVIATION)),
            (is_hyphenated, filled(chosen, self.HYPHENATED)),
        ]:
            prices = torch.where(applies, torch.minimum(prices, price), prices)
            is_honest |= applies
        cores = Candidates(
            at(chunks.core_starts, chosen),
            at(chunks.core_ends, chosen),
            word_ids,
            prices,
            torch.zeros_like(chosen),
        )
        return select_candidates(cores, find(is_honest))

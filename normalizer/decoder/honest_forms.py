"""Cores of several pieces that are one honest thing: `don't`, `PS5`, `U.S.A`, `e-mail`, `1846–1937`.

Each form has a price rather than a shield, so a disguise that gains more is still read: `k.i.l.l`, `a55`.
"""

import torch
from torch import Tensor, nn

from normalizer.decoder.readings import Candidates, no_candidates
from normalizer.decoder.spans import Spans
from normalizer.model import chars, words
from normalizer.model.lexicon import cost_of, has_trait
from normalizer.model.parameters import HonestFormsCosts, Parameters
from normalizer.model.tensors import at, between, find, is_one_of, totals_before
from normalizer.triage.shapes import Shapes, is_joiner


class HonestForms(nn.Module):
    costs: HonestFormsCosts

    def __init__(self, parameters: Parameters) -> None:
        super().__init__()
        self.costs = parameters.honest_forms

    def forward(self, spans: Spans) -> Candidates:
        chunks = spans.chunks
        pieces_before = totals_before(torch.bincount(spans.piece_starts, minlength=spans.text.size()))
        chosen = find(between(pieces_before, chunks.core_starts, chunks.core_ends) > 1)
        if chosen.size(0) == 0:
            return no_candidates()
        shapes = Shapes(spans.text, chunks, chosen, spans.lexicon)
        word_ids = at(spans.core_words, chosen)

        joined_costs = cost_of(spans.lexicon, shapes.joined_words)
        is_term = has_trait(spans.lexicon, shapes.joined_words, words.SENSITIVE)
        abbreviation_costs = (
            (joined_costs + self.costs.dots)
            .clamp(max=self.costs.abbreviation)
            .masked_fill_(is_term | (shapes.count_of(".") == 0), self.costs.abbreviation)
        )
        is_joined, is_abbreviation = self._is_joined(shapes), self._is_abbreviation(shapes)
        prices = self.costs.gibberish + self.costs.gibberish_character * shapes.lengths
        for applies, price in [
            (word_ids != words.UNKNOWN, cost_of(spans.lexicon, word_ids)),
            (is_abbreviation, abbreviation_costs),
            (is_joined, joined_costs + torch.where(is_term, self.costs.mark_in_term, self.costs.one_mark)),
            self._code(shapes),
        ]:
            prices = torch.where(applies, torch.minimum(prices, price), prices)
        # `lock-down` keeps the company of `lockdown`.
        word_ids = torch.where(
            (is_joined | is_abbreviation & ~is_term) & (word_ids == words.UNKNOWN),
            shapes.joined_words,
            word_ids,
        )
        word_ids.masked_fill_((shapes.letters <= 2) & (shapes.digits > shapes.letters), words.NUMBER)
        return Candidates(
            at(chunks.core_starts, chosen),
            at(chunks.core_ends, chosen),
            word_ids,
            prices,
            torch.zeros_like(chosen),
        )

    def _is_abbreviation(self, shapes: Shapes) -> Tensor:
        is_dotted = (shapes.lone_letters == shapes.pieces) & (shapes.inner_marks == shapes.pieces - 1)
        is_closed = (shapes.text.codes_at(shapes.core_ends) == ord(".")) & (
            shapes.count_flag(chars.LOWER) == 0
        )
        return is_dotted & ((shapes.pieces <= 3) | is_closed & (shapes.count_of(".") == shapes.inner_marks))

    def _is_joined(self, shapes: Shapes) -> Tensor:
        """Familiar parts with single honest marks between them, which together spell a word."""
        is_short = (shapes.pieces == 2) | (shapes.pieces == 3) & (shapes.lone_letters == 0)
        has_familiar_parts = is_short & (shapes.strange_pieces == 0) & (shapes.digits == 0)
        has_marks = (shapes.inner_marks == shapes.pieces - 1) & (
            shapes.count(is_joiner(shapes.text)) == shapes.inner_marks
        )
        return has_familiar_parts & has_marks & (shapes.joined_words != words.UNKNOWN)

    def _code(self, shapes: Shapes) -> tuple[Tensor, Tensor]:
        """Whether each is a number or a product code, and its price as one."""
        text = shapes.text
        is_code = (
            (shapes.digits > 0)
            & (shapes.count_flag(chars.PLAIN) == shapes.letters)
            & (shapes.inner_marks * 2 <= shapes.solids)
        )
        is_number = (shapes.letters == 0) & (shapes.count_of("|()[]<>{}$@!") == 0)
        is_code &= is_number | (
            shapes.count(is_joiner(text) | is_one_of(text.codes, ".,:")) == shapes.inner_marks
        )
        is_capitals = shapes.count_flag(chars.LOWER) == 0
        is_quantity = text.has_at(shapes.core_starts + 1, chars.DIGIT) | (shapes.inner_marks > 0)
        is_quantity &= (
            text.has_at(shapes.core_starts, chars.DIGIT)
            & (shapes.letters <= 2)
            & (is_number | text.has_at(shapes.core_ends - 1, chars.LETTER))
        )
        # `purg3` is more likely a word than `x100` is.
        is_simple = (
            (shapes.pieces == 2)
            & (shapes.letters <= 4)
            & (is_capitals | (shapes.letters <= 2) | (shapes.digits > 1))
        )

        prices = self.costs.code + shapes.solids * torch.where(
            is_simple, self.costs.code_character, self.costs.mixed_code_character
        )
        prices -= (self.costs.code - self.costs.capital_code) * (is_simple & is_capitals)
        prices = torch.where(
            is_quantity, self.costs.quantity + self.costs.quantity_character * shapes.solids, prices
        )
        return is_code & (
            is_quantity
            | is_simple
            | is_capitals
            | (shapes.pieces == 2)
            | (shapes.digits > 2 * shapes.letters)
        ), prices

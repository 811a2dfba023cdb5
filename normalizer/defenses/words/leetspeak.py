"""Digits and symbols for letters: `1d10t` reads `idiot`, and `|-|ate` reads `hate`.

Left alone: numbers, prices and product codes, which cost less as they are.
"""

from typing import Final

import torch
from torch import Tensor

from normalizer.decoder.readings import Readings, letter_readings, select_readings
from normalizer.decoder.spans import Spans
from normalizer.defenses.base import WordDefense
from normalizer.lexicon.lexicon import Forms
from normalizer.model.parameters import LeetspeakCosts
from normalizer.model.tables import Tables
from normalizer.tensors.hashing import TextHashes, look_up
from normalizer.tensors.ranges import (
    at,
    between,
    expand,
    find,
    following,
    holds_anywhere,
    joined_columns,
    members,
    near,
    previous,
    totals_before,
)
from normalizer.text import chars
from normalizer.text.batch import Batch


class Leetspeak(WordDefense):
    NO_LETTER: Final[int] = 200

    costs: LeetspeakCosts

    def __init__(self, tables: Tables) -> None:
        super().__init__("leetspeak", tables.costs.leetspeak.doubt)
        self.costs = tables.costs.leetspeak
        self.form_costs = torch.tensor(
            [self.costs.usual_form, self.costs.occasional_form, self.costs.letters_form]
        )

    def forward(self, spans: Spans) -> Readings:
        found = [self._forms_in(spans.text, shelf.forms) for shelf in spans.lexicon.shelves]
        starts, ends, letters, kinds, languages = joined_columns(found)
        prices = at(self.form_costs, kinds) + at(self._surcharges(spans), starts)
        readings = letter_readings(starts, ends, letters, prices, self.bit)
        return select_readings(readings, find((languages >> at(spans.languages, starts)) & 1))

    def _forms_in(self, text: Batch, forms: Forms) -> list[Tensor]:
        """Their starts and ends, and then the columns of `forms.rows`."""
        starts = find(near(forms.opens_form, text.codes))
        typed = TextHashes(text.codes)
        found: list[list[Tensor]] = []
        for length in range(1, forms.longest + 1):
            prefixes = look_up(forms.prefixes, typed.of(starts, starts + length))
            going = find(prefixes)
            starts = at(starts, going)
            found.append([starts, starts + length, at(prefixes, going)])
            if starts.size(0) == 0:
                break
        starts, ends, prefixes = joined_columns(found)
        places, rows = members(forms.first_rows, prefixes)
        letters, kinds, languages = forms.rows.index_select(1, rows).unbind(0)
        return [at(starts, places), at(ends, places), letters, kinds, languages]

    def _surcharges(self, spans: Spans) -> Tensor:
        """By position."""
        text, tokens = spans.text, spans.tokens
        is_initial = (
            text.has(chars.UPPER) & following(text.has(chars.LOWER)) & previous(text.has(chars.SPACE))
        )
        surcharges = is_initial.long().mul_(self.costs.initial)
        is_digit = text.has(chars.DIGIT)
        if not holds_anywhere(is_digit):
            return surcharges
        is_number = between(totals_before(~is_digit), tokens.core_starts, tokens.core_ends) == 0
        in_numbers = expand(tokens.core_starts, (tokens.core_ends - tokens.core_starts) * is_number)
        # `Na2!` is a move and `n5!` a factorial, though `naz!` is a disguise.
        is_exclaimed = (text.codes == ord("!")) & previous(is_digit) & ~following(text.has(chars.SOLID))
        is_equals = text.codes == ord("=")
        is_operand = is_digit & (previous(is_equals) | following(is_equals))
        surcharges.masked_fill_(is_exclaimed | is_operand, self.NO_LETTER)
        return surcharges.index_fill_(0, in_numbers, self.costs.in_number)

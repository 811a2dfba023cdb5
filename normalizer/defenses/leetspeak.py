"""Digits and symbols for letters: `1d10t` reads `idiot`, and `|-|ate` reads `hate`.

Left alone: numbers, prices and product codes, which cost less as they are.
"""

from typing import Final

from torch import Tensor

from normalizer.decoder.readings import Readings, letter_readings, select_readings
from normalizer.decoder.spans import Spans
from normalizer.defenses.base import WordDefense
from normalizer.model import chars
from normalizer.model.batch import Batch
from normalizer.model.hashing import TextHashes, look_up
from normalizer.model.parameters import LeetspeakCosts
from normalizer.model.tensors import (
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
from normalizer.tables import leet
from normalizer.tables.materials import Materials


class Leetspeak(WordDefense):
    NO_LETTER: Final[int] = 200

    costs: LeetspeakCosts

    def __init__(self, materials: Materials) -> None:
        super().__init__("leetspeak", materials.parameters.leetspeak.doubt)
        self.costs = materials.parameters.leetspeak
        tables = leet.tables(materials.words, materials.readings, self.costs)
        self.opens_form, self.prefixes, self.first_rows, self.rows, self.longest_form = tables

    def forward(self, spans: Spans) -> Readings:
        starts, ends, prefixes = self._prefixes(spans.text)
        forms, rows = members(self.first_rows, prefixes)
        starts = at(starts, forms)
        letters, prices, languages = self.rows.index_select(1, rows).unbind(0)
        readings = letter_readings(
            starts, at(ends, forms), letters, prices + at(self._surcharges(spans), starts), self.bit
        )
        return select_readings(readings, find((languages >> at(spans.languages, starts)) & 1))

    def _prefixes(self, text: Batch) -> tuple[Tensor, Tensor, Tensor]:
        """The ranges that are a form or the start of one, and their numbers."""
        starts = find(near(self.opens_form, text.codes))
        typed = TextHashes(text.codes)
        found: list[list[Tensor]] = []
        for length in range(1, self.longest_form + 1):
            prefixes = look_up(self.prefixes, typed.of(starts, starts + length))
            going = find(prefixes)
            starts = at(starts, going)
            found.append([starts, starts + length, at(prefixes, going)])
            if starts.size(0) == 0:
                break
        starts, ends, prefixes = joined_columns(found)
        return starts, ends, prefixes

    def _surcharges(self, spans: Spans) -> Tensor:
        """By position."""
        text, chunks = spans.text, spans.chunks
        is_initial = (
            text.has(chars.UPPER) & following(text.has(chars.LOWER)) & previous(text.has(chars.SPACE))
        )
        surcharges = is_initial.long().mul_(self.costs.initial)
        is_digit = text.has(chars.DIGIT)
        if not holds_anywhere(is_digit):
            return surcharges
        is_number = between(totals_before(~is_digit), chunks.core_starts, chunks.core_ends) == 0
        in_numbers = expand(chunks.core_starts, (chunks.core_ends - chunks.core_starts) * is_number)
        # `Na2!` is a move and `n5!` a factorial, though `naz!` is a disguise.
        is_exclaimed = (text.codes == ord("!")) & previous(is_digit) & ~following(text.has(chars.SOLID))
        is_equals = text.codes == ord("=")
        is_operand = is_digit & (previous(is_equals) | following(is_equals))
        surcharges.masked_fill_(is_exclaimed | is_operand, self.NO_LETTER)
        return surcharges.index_fill_(0, in_numbers, self.costs.in_number)

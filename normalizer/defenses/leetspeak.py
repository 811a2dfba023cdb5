"""Digits and symbols for letters: `1d10t` reads `idiot`, and `|-|ate` reads `hate`.

Left alone: numbers, prices and product codes, which cost less as they are.
"""

from typing import Final

import torch

from normalizer.decoder.readings import Readings, concatenate, letter_readings
from normalizer.decoder.spans import Spans
from normalizer.defenses.base import WordDefense
from normalizer.model import chars
from normalizer.model.hashing import TextHashes, look_up
from normalizer.model.tensors import (
    at,
    between,
    expand,
    find,
    following,
    near,
    owners,
    previous,
    totals_before,
)
from normalizer.tables import leet


class Leetspeak(WordDefense):
    DOUBT: Final[int] = 90
    # More for a digit in a chunk without letters, which is nearly always a number.
    IN_NUMBER: Final[int] = 20
    # And for a capital that starts a word, which is nearly always itself: `Zant`.
    INITIAL: Final[int] = 40

    def __init__(self, letters: str, extra_readings: list[tuple[str, str]]) -> None:
        super().__init__("leetspeak", self.DOUBT)
        tables = leet.tables(letters, extra_readings)
        self.opens_form, self.prefixes, self.first_rows, self.letters, self.costs, self.longest_form = tables

    def forward(self, spans: Spans) -> Readings:
        text, chunks = spans.text, spans.chunks
        is_number = between(totals_before(~text.has(chars.DIGIT)), chunks.core_starts, chunks.core_ends) == 0
        numbers = find(is_number)
        in_numbers = expand(
            at(chunks.core_starts, numbers), at(chunks.core_ends - chunks.core_starts, numbers)
        )
        surcharges = torch.zeros([text.size()], dtype=torch.int64).index_fill_(0, in_numbers, self.IN_NUMBER)

        is_initial = (
            text.has(chars.UPPER) & following(text.has(chars.LOWER)) & previous(text.has(chars.SPACE))
        )
        surcharges.index_fill_(0, find(is_initial), self.INITIAL)

        starts = find(near(self.opens_form, text.codes))
        typed = TextHashes(text.codes)
        readings: list[Readings] = []
        for length in range(1, self.longest_form + 1):
            prefixes = look_up(self.prefixes, typed.of(starts, starts + length))
            going = find(prefixes)
            starts, prefixes = at(starts, going), at(prefixes, going)
            firsts = at(self.first_rows, prefixes)
            counts = at(self.first_rows, prefixes + 1) - firsts
            rows, read = expand(firsts, counts), at(starts, owners(counts))
            prices = at(self.costs, rows) + at(surcharges, read)
            readings.append(letter_readings(read, read + length, at(self.letters, rows), prices, self.bit))
            if starts.size(0) == 0:
                break
        return concatenate(readings)

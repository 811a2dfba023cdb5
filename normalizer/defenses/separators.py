"""Anything between the letters of a word: `s.t.u.p.i.d`, `s t u p i d` and `s🔥t🔥u🔥p🔥i🔥d` read `stupid`.

Left alone: abbreviations, hyphenated words and lists of letters, which cost less as they are.
"""

from typing import Final

import torch

from normalizer.decoder.readings import Skips
from normalizer.decoder.spans import Spans
from normalizer.defenses.base import WordDefense
from normalizer.defenses.split_words import is_plain_split
from normalizer.model import chars
from normalizer.model.tensors import at, between, filled, find, is_one_of, totals_before


class Separators(WordDefense):
    DOUBT: Final[int] = 80
    COST: Final[int] = 5
    # These are more often letters than separators.
    LETTER_LIKE: Final[int] = 25
    # A second space, or a space beside punctuation, is how honest text parts its words.
    WIDE_GAP: Final[int] = 45

    def __init__(self) -> None:
        super().__init__("separators", self.DOUBT)

    def forward(self, spans: Spans) -> Skips:
        text = spans.text
        positions = find(~text.has(chars.SOLID | chars.BOUNDARY) & ~is_plain_split(spans))
        codes = at(text.codes, positions)
        gap_starts, gap_ends = at(spans.gap_starts, positions), at(spans.gap_ends, positions)
        prices = filled(positions, self.COST)
        prices.masked_fill_(
            is_one_of(codes, "()[]{}<>@$|^+&") | text.has_at(positions, chars.LOOK_ALIKE), self.LETTER_LIKE
        )
        prices.masked_fill_((codes == text.codes_at(positions - 1)) & ~text.has_at(positions, chars.SPACE), 1)

        is_beside_apostrophe = text.has_at(positions - 1, chars.APOSTROPHE) | text.has_at(
            positions + 1, chars.APOSTROPHE
        )
        has_punctuation = between(totals_before(is_one_of(text.codes, ".,;:?")), gap_starts, gap_ends) > 0
        is_wide = text.has_at(positions - 1, chars.SPACE) | (codes == ord(" ")) & has_punctuation
        is_wide |= (
            (codes == ord(" "))
            & ~is_beside_apostrophe
            & (text.has_at(positions - 1, chars.CLOSER) | text.has_at(positions + 1, chars.CLOSER))
            & ~text.has_at(positions + 1, chars.EMOJI)
            & ~text.has_at(positions - 1, chars.EMOJI)
        )
        prices += self.WIDE_GAP * (is_wide & text.has_at(positions, chars.SPACE))
        return Skips(positions, prices, torch.full_like(positions, self.bit))

"""Anything between the letters of a word: `s.t.u.p.i.d`, `s t u p i d` and `s🔥t🔥u🔥p🔥i🔥d` read `stupid`.

Left alone: abbreviations, hyphenated words and lists of letters, which cost less as they are.
"""

from typing import Final

import torch
from torch import Tensor

from normalizer.decoder.readings import Skips
from normalizer.decoder.spans import Spans
from normalizer.defenses.base import WordDefense
from normalizer.model import chars
from normalizer.model.tensors import at, between, filled, find, is_one_of, totals_before


class Separators(WordDefense):
    DOUBT: Final[int] = 80
    COST: Final[int] = 5
    # The second dot of `...`.
    REPEATED: Final[int] = 1
    # These are more often letters, unless they come back at every other place.
    LETTER_LIKE: Final[int] = 45
    # A second space, or a space beside punctuation, is how honest text parts its words.
    WIDE_GAP: Final[int] = 45

    def __init__(self) -> None:
        super().__init__("separators", self.DOUBT)

    def forward(self, spans: Spans) -> Skips:
        text = spans.text
        positions = find(~text.has(chars.SOLID | chars.BOUNDARY) & ~spans.is_plain_split)
        codes = at(text.codes, positions)
        is_space = text.has_at(positions, chars.SPACE)
        is_letter_like = is_one_of(codes, "()[]{}<>@$|^+&\\") | text.has_at(positions, chars.LOOK_ALIKE)
        is_letter_like |= (
            text.has_at(positions, chars.APOSTROPHE)
            & (text.codes_at(positions + 1) == ord("s"))
            & text.has_at(positions - 2, chars.SOLID)
            & text.has_at(positions - 4, chars.SOLID)
            & ~text.has_at(positions + 2, chars.SOLID)
        )
        is_regular = (codes == text.codes_at(positions - 2)) & (codes == text.codes_at(positions + 2))
        is_regular |= (codes == text.codes_at(positions + 2)) & (codes == text.codes_at(positions + 4))
        is_regular |= (codes == text.codes_at(positions - 2)) & (codes == text.codes_at(positions - 4))
        prices = torch.where(is_letter_like & ~is_regular, self.LETTER_LIKE, self.COST)
        prices.masked_fill_(
            (codes == text.codes_at(positions - 1)) & ~is_space & ~is_letter_like, self.REPEATED
        )
        prices += self.WIDE_GAP * (is_space & self._widens_gap(spans, positions, codes))
        return Skips(positions, prices, filled(positions, self.bit))

    def _widens_gap(self, spans: Spans, positions: Tensor, codes: Tensor) -> Tensor:
        text = spans.text
        gap_starts, gap_ends = at(spans.gap_starts, positions), at(spans.gap_ends, positions)
        has_marks = (
            between(
                totals_before(
                    text.has(chars.CLOSER) & ~is_one_of(text.codes, ")]/") | (text.codes == ord("="))
                ),
                gap_starts,
                gap_ends,
            )
            > 0
        )
        # `k - i - l - l`: the same gap again and again is no punctuation.
        period, middle = gap_ends - gap_starts + 1, text.codes_at(gap_starts + 1)
        recurs = (text.codes_at(gap_starts + 1 + period) == middle) | (
            text.codes_at(gap_starts + 1 - period) == middle
        )
        is_spelled_out = (
            has_marks & recurs & (period == len("k - ")) & (text.codes_at(gap_starts) == ord(" "))
        )
        is_beside_apostrophe = text.has_at(gap_starts + 1, chars.APOSTROPHE) & text.has_at(
            gap_starts, chars.SPACE
        )
        is_wide = (
            text.has_at(positions - 1, chars.SPACE) | (codes == ord(" ")) & has_marks & ~is_beside_apostrophe
        )
        return is_wide & ~is_spelled_out

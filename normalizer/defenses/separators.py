"""Anything between the letters of a word: `s.t.u.p.i.d`, `s t u p i d` and `s🔥t🔥u🔥p🔥i🔥d` read `stupid`.

Left alone: abbreviations, hyphenated words and lists of letters, which cost less as they are.
"""

from torch import Tensor

from normalizer.decoder.readings import Skips
from normalizer.decoder.spans import Spans
from normalizer.defenses.base import SkipDefense
from normalizer.model import chars
from normalizer.model.batch import Batch
from normalizer.model.parameters import SeparatorsCosts
from normalizer.model.tensors import at, between, filled, find, is_one_of, marked, totals_before
from normalizer.tables.materials import Materials


class Separators(SkipDefense):
    keeps_letters = True

    costs: SeparatorsCosts

    def __init__(self, materials: Materials) -> None:
        super().__init__("separators", materials.parameters.separators.doubt)
        self.costs = materials.parameters.separators

    def forward(self, spans: Spans) -> Skips:
        text = spans.text
        positions = find(~text.has(chars.SOLID | chars.BOUNDARY) & ~spans.is_plain_split)
        if positions.size(0) == 0:
            return Skips(positions, positions, positions)
        codes = at(text.codes, positions)
        is_space = text.has_at(positions, chars.SPACE)
        prices = filled(positions, self.costs.separator)
        is_letter_like = is_one_of(codes, "()[]{}<>@$|^+&\\") | text.has_at(positions, chars.LOOK_ALIKE)
        is_letter_like |= text.has_at(positions, chars.APOSTROPHE) & (
            text.codes_at(positions + 1) == ord("s")
        )
        rows = find(is_letter_like)
        if rows.size(0) > 0:
            prices.index_fill_(
                0, at(rows, find(~self._is_regular(text, at(positions, rows)))), self.costs.letter_like
            )
        prices.masked_fill_(
            (codes == text.codes_at(positions - 1)) & ~is_space & ~is_letter_like, self.costs.repeated
        )
        prices += self.costs.wide_gap * (is_space & self._widens_gap(spans, positions, codes))
        return Skips(positions, prices, filled(positions, self.bit))

    def _is_regular(self, text: Batch, positions: Tensor) -> Tensor:
        """Whether the character is one of three that stand at every other place."""
        codes = at(text.codes, positions)
        before, after = text.stepped(positions, -2), text.stepped(positions, 2)
        is_before, is_after = at(text.codes, before) == codes, at(text.codes, after) == codes
        is_twice_before = is_before & (at(text.codes, text.stepped(before, -2)) == codes)
        return (
            is_before & is_after
            | is_twice_before
            | is_after & (at(text.codes, text.stepped(after, 2)) == codes)
        )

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
        is_spelled_out = self._is_spelled_out(text, gap_starts, gap_ends)
        is_beside_apostrophe = text.has_at(gap_starts + 1, chars.APOSTROPHE) & text.has_at(
            gap_starts, chars.SPACE
        )
        is_wide = (
            text.has_at(positions - 1, chars.SPACE) | (codes == ord(" ")) & has_marks & ~is_beside_apostrophe
        )
        return is_wide & ~is_spelled_out

    def _is_spelled_out(self, text: Batch, gap_starts: Tensor, gap_ends: Tensor) -> Tensor:
        """`k - i - l - l`: the same gap again and again is no punctuation."""
        period = len("k - ")
        rows = find((gap_ends - gap_starts == period - 1) & (at(text.codes, gap_starts) == ord(" ")))
        if rows.size(0) > 0:
            middles = at(gap_starts, rows) + 1
            codes = at(text.codes, middles)
            recurs = at(text.codes, text.stepped(middles, period)) == codes
            recurs |= at(text.codes, text.stepped(middles, -period)) == codes
            rows = at(rows, find(recurs & ~text.has_at(middles, chars.SPACE)))
        return marked(rows, gap_starts.size(0))

"""Anything between the letters of a word: `s.t.u.p.i.d`, `s t u p i d` and `s🔥t🔥u🔥p🔥i🔥d` read `stupid`.

Left alone: abbreviations, hyphenated words and lists of letters, which cost less as they are.
"""

from typing import Final

from torch import Tensor

from normalizer.model.decoder.proposers import SkipDefense
from normalizer.model.decoder.readings import Skips
from normalizer.model.decoder.spans import Spans
from normalizer.model.tensors.ranges import at, filled, find, following, is_one_of, marked, previous, sum_over
from normalizer.model.text import chars
from normalizer.model.text.batch import Batch


class Separators(SkipDefense):
    keeps_letters = True

    SEPARATOR: Final[int] = 5
    # The second dot of `...`.
    REPEATED: Final[int] = 1
    # Such symbols are meant unless they come back at every other place.
    LETTER_LIKE: Final[int] = 45
    # Honest text parts words by a second space, one beside punctuation, and a possessive's apostrophe.
    PARTING: Final[int] = 45

    def forward(self, spans: Spans) -> Skips:
        text = spans.text
        # Some dashes and strokes are letters to Unicode: `iーdーiーoーt`.
        is_plain = text.has(chars.PLAIN)
        is_stray = (
            text.has(chars.LETTER) & ~text.has(chars.OWN_SCRIPT) & previous(is_plain) & following(is_plain)
        )
        # An invisible character that is still there after a letter has a job in its script.
        is_joiner = text.has(chars.INVISIBLE) & previous(text.has(chars.SOLID | chars.SCRIPT_MARK))
        positions = find(
            ~(text.has(chars.SOLID | chars.BOUNDARY) | spans.is_plain_split | is_joiner) | is_stray
        )
        if positions.size(0) == 0:
            return Skips(positions, positions, positions)
        codes = at(text.codes, positions)
        is_space = text.has_at(positions, chars.SPACE)
        prices = filled(positions, self.SEPARATOR)
        is_letter_like = is_one_of(codes, "()[]{}<>@$|^+&*\\") | text.has_at(
            positions, chars.LOOK_ALIKE | chars.LETTER
        )
        rows = find(is_letter_like)
        if rows.size(0) > 0:
            prices.index_fill_(
                0, at(rows, find(~self._is_regular(text, at(positions, rows)))), self.LETTER_LIKE
            )
        is_repeat = (codes == at(text.codes, positions - 1)) & ~is_space
        prices.masked_fill_(is_repeat & (~is_letter_like | (codes == ord("|"))), self.REPEATED)
        gap_starts = at(spans.gap_starts, positions)
        closers = sum_over(
            text.has(chars.CLOSER) & ~text.has(chars.APOSTROPHE), gap_starts, at(spans.gap_ends, positions)
        )
        is_wide = text.has_at(positions - 1, chars.SPACE) | (codes == ord(" ")) & (closers > 0)
        endings = at(spans.lexicon.scripts.possessives, at(spans.languages, positions))
        is_possessive = text.has_at(positions, chars.APOSTROPHE) & (
            at(spans.folded, positions + 1) == endings
        )
        prices += self.PARTING * (
            is_space & is_wide | is_possessive & ~text.has_at(positions + 2, chars.SOLID)
        )
        # Past its first few characters, a gap gets no dearer; one that comes back, past its first.
        depths = positions - gap_starts
        is_recurring = at(self._recurring_gaps(spans), gap_starts)
        prices = prices.masked_fill_(is_recurring, self.SEPARATOR) * ~(
            is_recurring & (depths > 0) | is_repeat & (depths > 3)
        )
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

    def _recurring_gaps(self, spans: Spans) -> Tensor:
        """By position: whether a gap starts there that comes back after one letter, as in `k - i - l - l`."""
        starts, ends = spans.piece_ends[:-1], spans.piece_starts[1:]
        hashes = spans.hashes.of(starts, ends)
        is_inner = (ends - starts > 1) & (at(spans.gap_ends, starts) == ends)
        recurs = (hashes == following(hashes)) & (following(starts) - ends == 1) & is_inner
        return marked(at(starts, find(recurs | previous(recurs))), spans.text.size() + 1)

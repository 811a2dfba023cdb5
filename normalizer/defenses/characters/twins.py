"""Exact twins from another script, swapped toward the script of their own word.

`іdіоt` with Cyrillic vowels becomes Latin, and `дурaк` with a Latin one becomes Cyrillic.
Left alone: addresses, and foreign names with an ending in the other script (`iPhoneа`, `PCшка`).
"""

from typing import Final

import torch
from torch import Tensor

from normalizer.defenses.base import CharacterDefense
from normalizer.lexicon.lexicon import Lexicon
from normalizer.model.tables import Tables
from normalizer.tensors.ranges import (
    at,
    between,
    find,
    following,
    holds_anywhere,
    near,
    previous,
    runs,
    spread,
    sum_by,
    totals_before,
)
from normalizer.text import chars
from normalizer.text.batch import Batch
from normalizer.triage.addresses import is_in_address


class Twins(CharacterDefense):
    # The script of a word that could be in either is that of the letters this close.
    CONTEXT: Final[int] = 40
    FIRST_CYRILLIC: Final[int] = 0x400

    def __init__(self, tables: Tables) -> None:
        super().__init__("homoglyphs")
        self.plain_codes = tables.characters.twin_codes
        self.other_codes = tables.characters.twins_of_latin

    def forward(self, batch: Batch, lexicon: Lexicon) -> None:
        positions = batch.find(chars.TWIN | chars.OTHER_ALPHABET)
        beside_latin = batch.has_at(positions - 1, chars.PLAIN) | batch.has_at(positions + 1, chars.PLAIN)
        if not holds_anywhere(beside_latin):
            return
        text = batch.posts_excerpt(find(batch.count_by_post(at(positions, find(beside_latin)))))
        starts, ends = runs(text.has(chars.LETTER))
        posts = text.posts_at(starts)
        lows = torch.maximum(starts - self.CONTEXT, at(text.boundaries, posts))
        highs = torch.minimum(ends + self.CONTEXT, at(text.boundaries, posts + 1))

        is_plain, is_twin, is_other = (
            text.has(chars.PLAIN),
            text.has(chars.TWIN),
            text.has(chars.OTHER_ALPHABET),
        )
        is_greek = is_other & (text.codes < self.FIRST_CYRILLIC)
        in_greek = 2 * between(totals_before(is_greek), lows, highs) > between(
            totals_before(is_other), lows, highs
        )
        rows, positions = spread(starts, ends - starts)
        other_codes = at(
            self.other_codes, at(text.codes, positions).clamp_max(127) + 128 * at(in_greek, rows)
        )
        # Letters that only one of the two scripts has.
        latin_only = totals_before(
            torch.zeros_like(is_plain).scatter_(0, positions, other_codes == 0) & text.has(chars.LATIN)
        )
        other_only = totals_before(is_other & ~is_twin)
        has_latin, plain = (
            between(latin_only, starts, ends) > 0,
            between(totals_before(is_plain), starts, ends),
        )
        others, twins = (
            between(totals_before(is_other), starts, ends),
            between(totals_before(is_twin), starts, ends),
        )
        leaning = between(other_only, lows, highs) - between(latin_only, lows, highs)

        to_other = self._leaves_latin(text, starts, ends, posts, plain, others, has_latin, leaning)
        to_latin = (plain > 0) & (twins > 0) & (plain + twins == ends - starts) & ~to_other
        to_latin &= (leaning <= 0) | has_latin & (
            (twins > 2) | at(is_plain, ends - 1) | ~at(is_plain, starts)
        )
        changed = find(
            at(to_other, rows) & at(is_plain, positions) | at(to_latin, rows) & at(is_twin, positions)
        )
        changed = at(changed, find(~is_in_address(text, at(positions, changed), lexicon)))
        positions = at(positions, changed)
        codes = torch.where(
            at(is_plain, positions),
            at(other_codes, changed),
            near(self.plain_codes, at(text.codes, positions)),
        )
        batch.substitute(at(text.origins, positions), codes, self.bit)

    def _leaves_latin(
        self,
        text: Batch,
        starts: Tensor,
        ends: Tensor,
        posts: Tensor,
        plain: Tensor,
        others: Tensor,
        has_latin: Tensor,
        leaning: Tensor,
    ) -> Tensor:
        """By word: whether its Latin letters stand for those of the other script."""
        could = (plain > 0) & (plain + others == ends - starts) & ~has_latin
        is_acronym = (
            text.has_at(starts + 1, chars.PLAIN)
            & text.has_at(starts + 1, chars.UPPER)
            & text.has_at(ends - 1, chars.LOWER)
        )
        is_mixed = could & (others > 0) & (leaning > 0) & ~is_acronym
        # A word that is twins throughout follows the mixed ones, unless it stands among Latin words.
        mixed = at(sum_by(posts, is_mixed, text.post_count()), posts)
        is_latin = has_latin & (others == 0)
        beside_latin = (
            previous(is_latin)
            & (previous(posts, -1) == posts)
            & following(is_latin)
            & (following(posts, -1) == posts)
        )
        is_code = text.has_at(starts - 1, chars.DIGIT) | text.has_at(ends, chars.DIGIT)
        return is_mixed | could & (others == 0) & (mixed > 1) & (leaning > 0) & ~beside_latin & ~is_code

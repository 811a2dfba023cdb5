"""Invisible characters: `id<ZERO WIDTH SPACE>iot` reads `idiot`.

Left alone: the joiners and selectors of emoji, the joiners of scripts such as Persian and Hindi, the
direction marks of right-to-left text, and the isolates that apps put around names.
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
    consecutive,
    filled,
    find,
    holds_anywhere,
    in_group_with,
    is_one_of,
    marked,
    owners,
    sum_by,
    totals_before,
)
from normalizer.text import chars
from normalizer.text.batch import Batch


class Invisible(CharacterDefense):
    JOINER: Final[int] = ord("\N{ZERO WIDTH JOINER}")
    TEXT_STYLE: Final[int] = ord("\N{VARIATION SELECTOR-15}")
    EMOJI_STYLE: Final[int] = ord("\N{VARIATION SELECTOR-16}")
    FIRST_IDEOGRAPH_SELECTOR: Final[int] = ord("\N{VARIATION SELECTOR-17}")
    FIRST_TAG: Final[int] = 0xE0000
    LAST_TAG: Final[int] = 0xE007F

    def __init__(self, tables: Tables) -> None:
        super().__init__("invisible")
        self.blanks = torch.tensor(
            [ord("\N{BRAILLE PATTERN BLANK}"), ord("\N{HANGUL FILLER}"), ord("\N{HALFWIDTH HANGUL FILLER}")]
        )
        # Editors and apps leave these beside words: direction marks, and the byte order mark.
        self.strays = torch.tensor(
            [0x061C, 0x200E, 0x200F, *range(0x202A, 0x202F), *range(0x2066, 0x206A), 0xFEFF]
        )

    def forward(self, batch: Batch, lexicon: Lexicon) -> None:
        positions = batch.find(chars.INVISIBLE)
        if positions.size(0) == 0:
            return
        codes = at(batch.codes, positions).long()
        starts, ends = consecutive(positions)
        runs = owners(ends - starts)
        before, after = at(starts, runs) - 1, at(ends, runs)

        latin = chars.LATIN | chars.OTHER_ALPHABET | chars.TWIN | chars.FONT | chars.DIGIT | chars.MARK
        latin_before, latin_after = batch.has_at(before, latin), batch.has_at(after, latin)
        foreign_before = batch.has_at(before, chars.FOREIGN) & ~latin_before
        foreign_after = batch.has_at(after, chars.FOREIGN) & ~latin_after
        is_honest = self._builds_emoji(batch, positions, codes) | foreign_before & foreign_after
        # A joiner may end a Malayalam word, and a selector picks the form of an ideograph.
        is_selector = (codes >> 4 == self.EMOJI_STYLE >> 4) | (
            codes >> 8 == self.FIRST_IDEOGRAPH_SELECTOR >> 8
        )
        is_honest |= (
            foreign_before & (positions == before + 1) & (is_selector | (codes >> 1 == self.JOINER >> 1))
        )
        # No character has use for a third selector.
        is_surplus = (
            is_selector & (at(sum_by(runs, is_selector, starts.size(0)), runs) > 2) & (positions > before + 1)
        )
        is_surplus &= at(ends - starts == sum_by(runs, is_selector, starts.size(0)), runs)
        is_honest &= ~is_surplus
        # Tags belong to `tag_characters`, and stay when that is switched off.
        is_honest |= (codes >= self.FIRST_TAG) & (codes <= self.LAST_TAG)

        is_beside_word = (latin_before | latin_after) & ~(foreign_before | foreign_after)
        is_attack = (
            is_surplus | latin_before & latin_after | (is_beside_word & ~torch.isin(codes, self.strays))
        )
        is_attack &= ~is_honest
        if not holds_anywhere(is_attack):
            return
        # One that disguises a word gives away the rest of its post.
        in_attacked_post = in_group_with(batch.posts_at(positions), is_attack, batch.post_count())
        starts, ends = consecutive(at(positions, find(in_attacked_post & ~is_honest)))

        # A blank that shows as a gap parts words, so a space takes its place.
        blanks = totals_before(marked(at(positions, find(torch.isin(codes, self.blanks))), batch.size()))
        is_gap = between(blanks, starts, ends) > 0
        lengths = (is_gap & ~batch.has_at(starts - 1, chars.SPACE) & ~batch.has_at(ends, chars.SPACE)).long()
        spaces = torch.full([int(lengths.sum())], ord(" "), dtype=torch.int32)
        batch.replace(starts, ends, spaces, lengths, filled(starts, self.bit))

    def _builds_emoji(self, batch: Batch, positions: Tensor, codes: Tensor) -> Tensor:
        after_emoji = batch.has_at(positions - 1, chars.EMOJI)
        is_style = (codes == self.TEXT_STYLE) | (codes == self.EMOJI_STYLE)
        is_style &= after_emoji | is_one_of(batch.codes_at(positions - 1), "0123456789#*")
        after_style = batch.codes_at(positions - 1) == self.EMOJI_STYLE
        is_joiner = (codes == self.JOINER) & (after_emoji | after_style)
        return is_style | (is_joiner & batch.has_at(positions + 1, chars.EMOJI))

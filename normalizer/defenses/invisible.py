"""Invisible characters: `id<ZERO WIDTH SPACE>iot` reads `idiot`.

Left alone: the joiners and selectors of emoji, the joiners of scripts such as Persian and Hindi, the
direction marks of right-to-left text, and the isolates that apps put around names.
"""

from typing import Final

import torch
from torch import Tensor

from normalizer.defenses.base import CharacterDefense
from normalizer.model import chars
from normalizer.model.batch import Batch
from normalizer.model.lexicon import Lexicon
from normalizer.model.tensors import at, consecutive, find, in_group_with, owners
from normalizer.tables.materials import Materials


class Invisible(CharacterDefense):
    JOINER: Final[int] = ord("\N{ZERO WIDTH JOINER}")
    TEXT_STYLE: Final[int] = ord("\N{VARIATION SELECTOR-15}")
    EMOJI_STYLE: Final[int] = ord("\N{VARIATION SELECTOR-16}")
    KEYCAP: Final[int] = ord("\N{COMBINING ENCLOSING KEYCAP}")
    FIRST_TAG: Final[int] = 0xE0000
    LAST_TAG: Final[int] = 0xE007F

    def __init__(self, materials: Materials) -> None:
        super().__init__("invisible")
        self.direction_marks = torch.tensor(
            [0x061C, 0x200E, 0x200F, *range(0x202A, 0x202F), *range(0x2066, 0x206A)]
        )

    def forward(self, batch: Batch, lexicon: Lexicon) -> None:
        positions = batch.find(chars.INVISIBLE)
        if positions.size(0) == 0:
            return
        codes = at(batch.codes, positions).long()
        starts, ends = consecutive(positions)
        runs = owners(ends - starts)
        before, after = at(starts, runs) - 1, at(ends, runs)

        latin = chars.LATIN | chars.FONT | chars.DIGIT | chars.MARK
        latin_before, latin_after = batch.has_at(before, latin), batch.has_at(after, latin)
        foreign_before, foreign_after = (
            batch.has_at(before, chars.FOREIGN),
            batch.has_at(after, chars.FOREIGN),
        )
        between_twins = batch.has_at(before, chars.TWIN) & batch.has_at(after, chars.TWIN)
        is_honest = self._builds_emoji(batch, positions, codes) | (
            foreign_before & foreign_after & ~between_twins
        )
        # Tags belong to `tag_characters`, and stay when that is switched off.
        is_honest |= (codes >= self.FIRST_TAG) & (codes <= self.LAST_TAG)

        is_beside_word = (latin_before | latin_after) & ~(foreign_before | foreign_after)
        is_inside_word = (latin_before & latin_after) | between_twins
        is_inside_word |= (latin_before & batch.has_at(after, chars.TWIN)) | (
            latin_after & batch.has_at(before, chars.TWIN)
        )
        is_attack = is_inside_word | (is_beside_word & ~torch.isin(codes, self.direction_marks))
        # One that disguises a word gives away the rest of its post.
        in_attacked_post = in_group_with(
            batch.posts_at(positions), is_attack & ~is_honest, batch.post_count()
        )
        starts, ends = consecutive(at(positions, find(in_attacked_post & ~is_honest)))
        batch.delete(starts, ends, self.bit)

    def _builds_emoji(self, batch: Batch, positions: Tensor, codes: Tensor) -> Tensor:
        after_emoji = batch.has_at(positions - 1, chars.EMOJI)
        is_style = (codes == self.TEXT_STYLE) | (codes == self.EMOJI_STYLE)
        is_style &= after_emoji | (batch.codes_at(positions + 1) == self.KEYCAP)
        after_style = batch.codes_at(positions - 1) == self.EMOJI_STYLE
        is_joiner = (codes == self.JOINER) & (after_emoji | after_style)
        return is_style | (is_joiner & batch.has_at(positions + 1, chars.EMOJI))

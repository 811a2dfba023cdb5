"""Emoji that stand for words: `I will 🔪 you` reads `I will stab you`. Off by default.

Honest posts use the same emoji, so this changes them too. A row of one emoji becomes one word.
"""

from typing import Final

import torch

from normalizer.defenses.base import FinalDefense
from normalizer.lexicon.lexicon import Lexicon
from normalizer.model.tables import Tables
from normalizer.tensors.hashing import TextHashes, look_up
from normalizer.tensors.phrases import Phrases
from normalizer.tensors.ranges import at, expand, filled, find, following, previous
from normalizer.text import chars
from normalizer.text.batch import Batch
from normalizer.text.changes import History
from normalizer.triage.addresses import is_in_address


class EmojiWords(FinalDefense):
    JOINER: Final[int] = ord("\N{ZERO WIDTH JOINER}")
    EMOJI_STYLE: Final[int] = ord("\N{VARIATION SELECTOR-16}")
    FIRST_SKIN_TONE: Final[int] = ord("\N{EMOJI MODIFIER FITZPATRICK TYPE-1-2}")
    LAST_SKIN_TONE: Final[int] = ord("\N{EMOJI MODIFIER FITZPATRICK TYPE-6}")

    meanings: Phrases

    def __init__(self, tables: Tables) -> None:
        super().__init__("emoji_words", reads_every_post=True)
        self.meanings = tables.characters.emoji_meanings

    def forward(self, batch: Batch, lexicon: Lexicon, history: History) -> None:
        codes = batch.codes
        is_joiner = codes == self.JOINER
        is_emoji = batch.has(chars.EMOJI)
        is_modifier = (codes == self.EMOJI_STYLE) | (codes >= self.FIRST_SKIN_TONE) & (
            codes <= self.LAST_SKIN_TONE
        )
        is_part = is_emoji | is_joiner | is_modifier
        continues = (is_modifier | is_joiner | previous(is_joiner) & is_emoji) & previous(is_part)
        starts, ends = find(is_part & ~continues), find(is_part & ~following(continues)) + 1
        if starts.size(0) == 0:
            return

        # The whole sequence first, as for the rainbow flag; then its first character, whatever its tone.
        hashes = TextHashes(codes)
        whole = look_up(self.meanings.table, hashes.of(starts, ends))
        meanings = torch.where(whole > 0, whole, look_up(self.meanings.table, hashes.of(starts, starts + 1)))
        known = find((meanings > 0) & ~is_in_address(batch, starts, lexicon))
        starts, ends, meanings = at(starts, known), at(ends, known), at(meanings, known)
        opens_row = (starts != previous(ends)) | (meanings != previous(meanings))
        firsts = find(opens_row)
        starts, ends, meanings = (
            at(starts, firsts),
            at(ends, find(following(opens_row, 1))),
            at(meanings, firsts),
        )

        needs_space_before = ~batch.has_at(starts - 1, chars.SPACE) & (starts != previous(ends))
        needs_space_after = batch.has_at(ends, chars.SOLID | chars.EMOJI)
        word_starts = at(self.meanings.starts, meanings) + 1 - needs_space_before.long()
        lengths = at(self.meanings.starts, meanings + 1) - 1 + needs_space_after.long() - word_starts
        batch.replace(
            starts,
            ends,
            at(self.meanings.codes, expand(word_starts, lengths)),
            lengths,
            filled(starts, self.bit),
        )

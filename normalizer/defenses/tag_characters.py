"""Tag characters, which carry text that nobody sees: `nice day<TAG h><TAG i>` reads `nice day`.

Left alone: the flags of regions such as Scotland, which are a black flag and a few tags.
"""

from typing import Final

import emoji

from normalizer.defenses.base import CharacterDefense
from normalizer.model.batch import Batch
from normalizer.model.hashing import TextHashes, look_up
from normalizer.model.lexicon import Lexicon
from normalizer.model.tensors import at, consecutive, find
from normalizer.tables.hash_tables import table_of_words
from normalizer.tables.materials import Materials


class TagCharacters(CharacterDefense):
    FIRST_TAG: Final[int] = 0xE0000
    CANCEL_TAG: Final[int] = ord("\N{CANCEL TAG}")
    BLACK_FLAG: Final[int] = ord("\N{WAVING BLACK FLAG}")

    def __init__(self, materials: Materials) -> None:
        super().__init__("tag_characters")
        # Any other tags after a black flag show as a black flag.
        flags = [sequence[1:] for sequence in emoji.EMOJI_DATA if sequence.endswith(chr(self.CANCEL_TAG))]
        self.flags = table_of_words(flags)

    def forward(self, batch: Batch, lexicon: Lexicon) -> None:
        positions = find((batch.codes >= self.FIRST_TAG) & (batch.codes <= self.CANCEL_TAG))
        if positions.size(0) == 0:
            return
        starts, ends = consecutive(positions)
        is_flag = look_up(self.flags, TextHashes(batch.codes).of(starts, ends)) > 0
        hidden = find(~is_flag | (batch.codes_at(starts - 1) != self.BLACK_FLAG))
        batch.delete(at(starts, hidden), at(ends, hidden), self.bit)

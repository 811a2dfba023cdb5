"""Tag characters, which carry text that nobody sees: `nice day<TAG h><TAG i>` reads `nice day`.

Left alone: the flags of regions such as Scotland, which are a black flag and a few tags.
"""

from typing import Final

from normalizer.defenses.base import CharacterDefense
from normalizer.lexicon.lexicon import Lexicon
from normalizer.model.tables import Tables
from normalizer.tensors.hashing import TextHashes, look_up
from normalizer.tensors.ranges import at, consecutive, find
from normalizer.text.batch import Batch


class TagCharacters(CharacterDefense):
    FIRST_TAG: Final[int] = 0xE0000
    CANCEL_TAG: Final[int] = ord("\N{CANCEL TAG}")
    BLACK_FLAG: Final[int] = ord("\N{WAVING BLACK FLAG}")

    def __init__(self, tables: Tables) -> None:
        super().__init__("tag_characters")
        # Any other tags after a black flag show as a black flag.
        self.flags = tables.characters.region_flags

    def forward(self, batch: Batch, lexicon: Lexicon) -> None:
        positions = find((batch.codes >= self.FIRST_TAG) & (batch.codes <= self.CANCEL_TAG))
        if positions.size(0) == 0:
            return
        starts, ends = consecutive(positions)
        is_flag = look_up(self.flags, TextHashes(batch.codes).of(starts, ends)) > 0
        hidden = find(~is_flag | (batch.codes_at(starts - 1) != self.BLACK_FLAG))
        batch.delete(at(starts, hidden), at(ends, hidden), self.bit)

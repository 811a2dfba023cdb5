"""Tag characters, which carry text that nobody sees: `nice day<TAG h><TAG i>` reads `nice day`.

Left alone: the flags of regions such as Scotland, which are a black flag and a few tags.
"""

from typing import Final

from normalizer.defenses.base import CharacterDefense
from normalizer.model.batch import Batch
from normalizer.model.lexicon import Lexicon
from normalizer.model.tensors import at, consecutive, find
from normalizer.tables.materials import Materials


class TagCharacters(CharacterDefense):
    FIRST_TAG: Final[int] = 0xE0000
    CANCEL_TAG: Final[int] = ord("\N{CANCEL TAG}")
    BLACK_FLAG: Final[int] = ord("\N{WAVING BLACK FLAG}")
    # A country's two letters, up to four for the region, and the cancel tag.
    LONGEST_FLAG: Final[int] = 7

    def __init__(self, materials: Materials) -> None:
        super().__init__("tag_characters")

    def forward(self, batch: Batch, lexicon: Lexicon) -> None:
        positions = find((batch.codes >= self.FIRST_TAG) & (batch.codes <= self.CANCEL_TAG))
        if positions.size(0) == 0:
            return
        starts, ends = consecutive(positions)
        is_flag = (batch.codes_at(starts - 1) == self.BLACK_FLAG) & (
            batch.codes_at(ends - 1) == self.CANCEL_TAG
        )
        hidden = find(~is_flag | (ends - starts > self.LONGEST_FLAG))
        batch.delete(at(starts, hidden), at(ends, hidden), self.bit)

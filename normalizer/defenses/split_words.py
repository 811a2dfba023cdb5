"""A space inside a word: `augment ed` reads `augmented`, and `don ' t` reads `don't`.

Left alone: pairs that are ordinary as two words, such as `may be` and `any more`.
"""

from typing import Final

import torch

from normalizer.decoder.readings import Skips
from normalizer.decoder.spans import Spans
from normalizer.defenses.base import WordDefense
from normalizer.model import chars
from normalizer.model.tensors import filled, find


class SplitWords(WordDefense):
    DOUBT: Final[int] = 100
    COST: Final[int] = 15
    BESIDE_APOSTROPHE: Final[int] = 3

    def __init__(self) -> None:
        super().__init__("split_words", self.DOUBT)

    def forward(self, spans: Spans) -> Skips:
        text = spans.text
        positions = find(spans.is_plain_split)
        is_beside = text.has_at(positions - 1, chars.APOSTROPHE) | text.has_at(
            positions + 1, chars.APOSTROPHE
        )
        return Skips(
            positions, torch.where(is_beside, self.BESIDE_APOSTROPHE, self.COST), filled(positions, self.bit)
        )

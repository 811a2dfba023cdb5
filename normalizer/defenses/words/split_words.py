"""A space inside a word: `augment ed` reads `augmented`, and `don ' t` reads `don't`.

Left alone: pairs that are ordinary as two words, such as `may be` and `any more`.
"""

import torch

from normalizer.decoder.readings import Skips
from normalizer.decoder.spans import Spans
from normalizer.defenses.base import SkipDefense
from normalizer.model.parameters import SplitWordsCosts
from normalizer.model.tables import Tables
from normalizer.tensors.ranges import filled, find
from normalizer.text import chars


class SplitWords(SkipDefense):
    is_spelling = True
    keeps_letters = True
    kin = "separators"

    costs: SplitWordsCosts

    def __init__(self, tables: Tables) -> None:
        super().__init__("split_words")
        self.costs = tables.costs.split_words

    def forward(self, spans: Spans) -> Skips:
        text = spans.text
        positions = find(spans.is_plain_split)
        is_beside = text.has_at(positions - 1, chars.APOSTROPHE) | text.has_at(
            positions + 1, chars.APOSTROPHE
        )
        return Skips(
            positions,
            torch.where(is_beside, self.costs.beside_apostrophe, self.costs.space),
            filled(positions, self.bit),
        )

"""A space inside a word: `augment ed` reads `augmented`, and `don ' t` reads `don't`.

Left alone: pairs that are ordinary as two words, such as `may be` and `any more`.
"""

from typing import Final

from normalizer.model.decoder.proposers import SkipDefense
from normalizer.model.decoder.readings import Skips
from normalizer.model.decoder.spans import Spans
from normalizer.model.schema import doubts
from normalizer.model.tensors.ranges import filled, find


class SplitWords(SkipDefense):
    disguise = doubts.CUT
    keeps_letters = True

    SPACE: Final[int] = 15

    def forward(self, spans: Spans) -> Skips:
        positions = find(spans.is_plain_split)
        return Skips(positions, filled(positions, self.SPACE), filled(positions, self.bit))

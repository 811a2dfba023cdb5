"""Missing spaces: `youarealoser` reads `you are a loser`.

Left alone: dictionary words, and names and brands that do not fall into common words.
"""

from typing import Final

from torch import Tensor

from normalizer.decoder.spans import Spans
from normalizer.defenses.base import WordDefense
from normalizer.model import words
from normalizer.model.lexicon import has_trait
from normalizer.model.tensors import at, expand, find, marked


class MergedWords(WordDefense):
    DOUBT: Final[int] = 80
    COST: Final[int] = 20

    def __init__(self) -> None:
        super().__init__("merged_words", self.DOUBT)

    def forward(self, spans: Spans) -> Tensor:
        """By position: whether a space may be missing before it."""
        pieces = find(~has_trait(spans.lexicon, spans.piece_words, words.ESTABLISHED))
        starts = at(spans.piece_starts, pieces)
        return marked(expand(starts, at(spans.piece_ends, pieces) - starts), spans.text.size())

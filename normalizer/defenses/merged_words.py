"""Missing spaces: `youarealoser` reads `you are a loser`.

Left alone: dictionary words, and names and brands that do not fall into common words.
"""

from typing import Final

from torch import Tensor

from normalizer.decoder.spans import Spans
from normalizer.defenses.base import WordDefense
from normalizer.model import words
from normalizer.model.lexicon import cost_of, has_trait
from normalizer.model.tensors import at, expand, find, marked


class MergedWords(WordDefense):
    DOUBT: Final[int] = 90
    COST: Final[int] = 20
    # Among other merged words, even a listed one may be two if it is this rare: `noone`, `togo`.
    RARE_COST: Final[int] = 115

    def __init__(self) -> None:
        super().__init__("merged_words", self.DOUBT)

    def forward(self, spans: Spans) -> Tensor:
        """By position: whether a space may be missing before it."""
        lexicon, word_ids = spans.lexicon, spans.piece_words
        is_doubtful = ~has_trait(lexicon, word_ids, words.ESTABLISHED) | (
            cost_of(lexicon, word_ids) > self.RARE_COST
        )
        is_doubtful &= ~has_trait(lexicon, word_ids, words.SENSITIVE)
        pieces = find(is_doubtful & spans.piece_has_latin)
        starts = at(spans.piece_starts, pieces)
        return marked(expand(starts, at(spans.piece_ends, pieces) - starts), spans.text.size())

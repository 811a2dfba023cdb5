"""Missing spaces: `youarealoser` reads `you are a loser`.

Left alone: dictionary words, and names and brands that do not fall into common words.
"""

from torch import Tensor

from normalizer.decoder.spans import Spans
from normalizer.defenses.base import CutDefense
from normalizer.lexicon import words
from normalizer.lexicon.lexicon import cost_of, has_trait
from normalizer.model.parameters import MergedWordsCosts
from normalizer.model.tables import Tables
from normalizer.tensors.ranges import at, between, expand, find, marked, totals_before
from normalizer.text import chars


class MergedWords(CutDefense):
    is_spelling = True
    keeps_letters = True

    costs: MergedWordsCosts

    def __init__(self, tables: Tables) -> None:
        super().__init__("merged_words")
        self.costs = tables.costs.merged_words
        self.missing_space = self.costs.missing_space

    def forward(self, spans: Spans) -> Tensor:
        """By position: whether a space may be missing before it."""
        lexicon, word_ids = spans.lexicon, spans.piece_words
        is_doubtful = ~has_trait(lexicon, word_ids, words.ESTABLISHED) | (
            cost_of(lexicon, word_ids) > self.costs.rare_cost
        )
        is_doubtful &= ~has_trait(lexicon, word_ids, words.SENSITIVE)
        own_letters = totals_before(spans.text.has(chars.OWN_SCRIPT))
        pieces = find(is_doubtful & (between(own_letters, spans.piece_starts, spans.piece_ends) > 0))
        starts = at(spans.piece_starts, pieces)
        inside = expand(starts, at(spans.piece_ends, pieces) - starts)
        return marked(inside, spans.text.size()) | spans.opens_hump

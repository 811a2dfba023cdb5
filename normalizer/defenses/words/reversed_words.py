"""A word written backwards: `diputs` reads `stupid`.

Left alone: words that are words both ways, such as `live`.
"""

from normalizer.decoder.readings import Candidates, no_candidates, select_candidates
from normalizer.decoder.spans import Spans
from normalizer.defenses.base import GuessDefense
from normalizer.lexicon import words
from normalizer.lexicon.lexicon import has_trait, spelling_lengths, unfavoured_cost, words_in
from normalizer.model.parameters import ReversedWordsCosts
from normalizer.model.tables import Tables
from normalizer.tensors.hashing import TextHashes
from normalizer.tensors.ranges import at, filled, find


class ReversedWords(GuessDefense):
    is_spelling = True

    costs: ReversedWordsCosts

    def __init__(self, tables: Tables) -> None:
        super().__init__("reversed_words")
        self.costs = tables.costs.reversed_words

    def forward(self, spans: Spans) -> Candidates:
        lexicon, size = spans.lexicon, spans.text.size()
        is_strange = ~has_trait(lexicon, spans.piece_words, words.ESTABLISHED)
        pieces = find(is_strange & (spans.piece_ends - spans.piece_starts >= self.costs.shortest_word))
        if pieces.size(0) == 0:
            return no_candidates()
        starts, ends = at(spans.piece_starts, pieces), at(spans.piece_ends, pieces)
        hashes = TextHashes(spans.folded.flip(0)).of(size - ends, size - starts)
        word_ids = words_in(lexicon, hashes, at(spans.languages, starts))
        prices = unfavoured_cost(lexicon, word_ids) + self.costs.reversal
        is_writable = spelling_lengths(lexicon, word_ids) > 0
        return select_candidates(
            Candidates(starts, ends, word_ids, prices, filled(starts, self.bit)), find(is_writable)
        )

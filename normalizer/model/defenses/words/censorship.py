"""Masked letters: `st*pid` reads `stupid`, and `k***` and `k#*!` read `kill`.

One or two asterisks may hide any word. Longer masks, other marks, and an asterisk that stands for two
letters (`f*king`) hide only sensitive terms.
Left alone: emphasis (`*really*`), footnote marks, and words that are masked whole.
"""

from typing import Final

from torch import Tensor

from normalizer.model.decoder.proposers import GuessDefense, WordDefense
from normalizer.model.decoder.readings import Candidates, Readings, no_candidates, no_readings
from normalizer.model.decoder.spans import Spans
from normalizer.model.lexicon import costs, guess_kinds
from normalizer.model.lexicon.lexicon import cost_of, guesses
from normalizer.model.tensors.ranges import (
    at,
    filled,
    find,
    holds_anywhere,
    is_one_of,
    runs,
    spread,
    sum_by,
    sum_over,
)
from normalizer.model.text import chars


class Censorship(WordDefense):
    hides_taboo = True

    MASK: Final[int] = 15
    LONGEST_OPEN_MASK: Final[int] = 2
    LONGEST_MASK: Final[int] = 10
    # With more masks than this, a token is cut up by separators.
    MOST_MASKS: Final[int] = 3

    def forward(self, spans: Spans) -> Readings:
        text = spans.text
        is_symbol = is_one_of(text.codes, "*#%&@$")
        starts, ends = runs(is_symbol | is_one_of(text.codes, "!?_-.^+~="))
        if starts.size(0) == 0:
            return no_readings()
        lengths = ends - starts
        symbols = sum_over(is_symbol, starts, ends)
        # At a word's end, `!!!` and `...` are punctuation, while `___` and `#*!` are masks.
        first_codes = at(text.codes, starts)
        is_blank = is_one_of(first_codes, "_-") & (first_codes == at(text.codes, starts + 1))
        masks = find(
            self._hides_letters(spans, starts, ends, symbols, is_blank) & (lengths <= self.LONGEST_MASK)
        )
        if masks.size(0) == 0:
            return no_readings()

        is_open = (lengths <= self.LONGEST_OPEN_MASK) & is_one_of(first_codes, "*#%")
        is_open &= is_one_of(at(text.codes, ends - 1), "*#%")
        rows, positions = spread(at(starts, masks), at(lengths, masks))
        letters, prices = filled(rows, costs.ANY_LETTER), filled(rows, self.MASK)
        defenses = self.bit + costs.TERMS_ONLY * ~at(is_open, at(masks, rows))
        return Readings(positions, positions + 1, letters, prices, defenses)

    def _hides_letters(
        self, spans: Spans, starts: Tensor, ends: Tensor, symbols: Tensor, is_blank: Tensor
    ) -> Tensor:
        text, tokens = spans.text, spans.tokens
        follows_letter, precedes_letter = text.has_at(starts - 1, chars.SOLID), text.has_at(ends, chars.SOLID)
        is_inside = follows_letter & precedes_letter
        is_at_edge = follows_letter & ((symbols > 0) | is_blank) | precedes_letter & (
            symbols == ends - starts
        )
        is_mask = is_inside | is_at_edge
        in_tokens = at(spans.token_indexes, starts)
        return is_mask & at(sum_by(in_tokens, is_mask, tokens.count()) <= self.MOST_MASKS, in_tokens)


class ShortMasks(GuessDefense):
    hides_taboo = True

    MASK_COST: Final[int] = 2 * Censorship.MASK

    def forward(self, spans: Spans) -> Candidates:
        if not holds_anywhere(spans.text.codes == ord("*")):
            return no_candidates()
        starts, ends = spans.tokens.core_starts, spans.tokens.core_ends
        rows, word_ids = guesses(
            spans.lexicon.indexes, guess_kinds.SHORT_MASK, spans.core_hashes, at(spans.languages, starts)
        )
        prices = cost_of(spans.lexicon, word_ids) + self.MASK_COST
        return Candidates(at(starts, rows), at(ends, rows), word_ids, prices, filled(rows, self.bit))

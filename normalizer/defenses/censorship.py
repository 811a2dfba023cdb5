"""Masked letters: `st*pid` reads `stupid`, and `k***` and `k#*!` read `kill`.

One or two asterisks may hide any word. Longer masks, and other marks, hide only sensitive terms.
Left alone: emphasis (`*really*`), footnote marks, and words that are masked whole.
"""

from typing import Final

import torch

from normalizer.decoder import costs
from normalizer.decoder.readings import Readings, any_letter, concatenate
from normalizer.decoder.spans import Spans
from normalizer.defenses.base import WordDefense
from normalizer.model import chars
from normalizer.model.tensors import at, between, expand, filled, find, is_one_of, owners, runs, totals_before


class Censorship(WordDefense):
    DOUBT: Final[int] = 60
    ASTERISK: Final[int] = 15
    OTHER_MASK: Final[int] = 30
    LONGEST_OPEN_MASK: Final[int] = 2
    LONGEST_MASK: Final[int] = 10
    # With more masks than this, a chunk is cut up by separators.
    MOST_MASKS: Final[int] = 3

    def __init__(self) -> None:
        super().__init__("censorship", self.DOUBT)

    def forward(self, spans: Spans) -> Readings:
        text, chunks = spans.text, spans.chunks
        is_asterisk = text.codes == ord("*")
        is_strong = is_one_of(text.codes, "*#%&@$") | (text.has(chars.SYMBOL) & ~text.has(chars.LOOK_ALIKE))
        starts, ends = runs(is_strong | is_one_of(text.codes, "!?_-.^+~="))
        lengths = ends - starts
        follows_letter, precedes_letter = text.has_at(starts - 1, chars.SOLID), text.has_at(ends, chars.SOLID)
        strong = between(totals_before(is_strong), starts, ends)
        # At a word's end, `!!!` and `...` are punctuation, while `___` and `#*!` are masks.
        is_blank = (
            (lengths > 1)
            & is_one_of(text.codes_at(starts), "_-")
            & (text.codes_at(starts) == text.codes_at(starts + 1))
        )
        is_mask = follows_letter & (precedes_letter | (strong > 0) | is_blank) | precedes_letter & (
            strong == lengths
        )
        chunk_of_run = torch.searchsorted(chunks.ends, starts, right=True)
        is_mask &= at(torch.bincount(chunk_of_run, minlength=chunks.count()), chunk_of_run) <= self.MOST_MASKS
        # Emphasis has its marks on both sides.
        first_codes = text.codes_at(at(chunks.core_starts, chunk_of_run) - 1)
        is_emphasis = (first_codes == ord("*")) & (
            text.codes_at(at(chunks.core_ends, chunk_of_run)) == ord("*")
        )
        is_mask &= ~is_emphasis | follows_letter & precedes_letter
        is_open = (lengths <= self.LONGEST_OPEN_MASK) & (
            between(totals_before(is_asterisk | is_one_of(text.codes, "#%")), starts, ends) == lengths
        )

        readings: list[Readings] = []
        for chosen, defenses in [
            (is_mask & is_open, self.bit),
            (is_mask & ~is_open, self.bit | costs.TERMS_ONLY),
        ]:
            masks = find(chosen & (lengths <= self.LONGEST_MASK))
            positions = expand(at(starts, masks), at(lengths, masks))
            is_sure = at(is_asterisk, positions) | at(
                at((strong > 0) & (lengths > 1) | is_blank, masks), owners(at(lengths, masks))
            )
            prices = filled(positions, self.OTHER_MASK).masked_fill_(is_sure, self.ASTERISK)
            readings.append(any_letter(positions, positions + 1, prices, defenses, spans.letter_count()))
        return concatenate(readings)

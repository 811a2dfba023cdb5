"""Letters of other scripts, and symbols, in the place of Latin ones: `ѕсаrу` and `ʂ†υρ尺` read as they look.

Exact twins inside a Latin word are swapped outright. Every other shape is a reading for the decoder.
Left alone: words and posts that really are in another script, links, addresses, mentions and hashtags.
"""

from typing import Final

import torch

from normalizer.decoder.readings import Readings, any_letter, concatenate, letter_readings
from normalizer.decoder.spans import Spans
from normalizer.defenses.base import Defense, WordDefense
from normalizer.model import chars
from normalizer.model.batch import Batch
from normalizer.model.chunks import is_in_address
from normalizer.model.tensors import at, between, expand, find, near, owners, runs, totals_before
from normalizer.tables import look_alikes


class Twins(Defense):
    def __init__(self) -> None:
        super().__init__("homoglyphs")
        self.plain_codes = look_alikes.twin_codes()

    def forward(self, batch: Batch) -> None:
        positions = batch.find(chars.TWIN)
        beside_latin = batch.has_at(positions - 1, chars.PLAIN) | batch.has_at(positions + 1, chars.PLAIN)
        if not bool(beside_latin.any()):
            return
        is_twin = batch.has(chars.TWIN)
        is_other_letter = batch.has(chars.LETTER) & ~batch.has(chars.PLAIN | chars.TWIN)
        starts, ends = runs(batch.has(chars.LETTER))
        word_of_twin = torch.searchsorted(ends, positions, right=True)
        starts, ends = at(starts, word_of_twin), at(ends, word_of_twin)
        is_mixed = between(totals_before(batch.has(chars.PLAIN)), starts, ends) > 0
        is_mixed &= between(totals_before(is_other_letter), starts, ends) == 0
        # In a Russian post, the stray letter is the Latin one.
        foreign = batch.count_by_post(find(batch.has(chars.FOREIGN) & ~is_twin))
        is_mixed &= at(foreign < batch.count_flag_by_post(chars.PLAIN), batch.posts_at(positions))
        positions = at(positions, find(is_mixed & ~is_in_address(batch, positions)))
        batch.substitute(positions, at(self.plain_codes, at(batch.codes, positions)), self.bit)


class Homoglyphs(WordDefense):
    DOUBT: Final[int] = 50
    # No table of shapes is complete, so what stands in a Latin word may be any letter.
    UNKNOWN_SHAPE_COST: Final[int] = 35
    OTHER_SHAPE_COST: Final[int] = 60
    # Beyond this, guessing makes words out of anything.
    MOST_UNKNOWN_IN_A_ROW: Final[int] = 2

    def __init__(self, letters: str) -> None:
        super().__init__("homoglyphs", self.DOUBT)
        self.first_shapes, self.shape_letters, self.shape_costs = look_alikes.shape_tables(letters)

    def forward(self, spans: Spans) -> Readings:
        text = spans.text
        positions = find(text.has(chars.LETTER | chars.SYMBOL) & ~text.has(chars.PLAIN))
        codes = at(text.codes, positions).clamp(max=chars.LAST_SHAPED_CODE)
        first = at(self.first_shapes, codes).long()
        counts = at(self.first_shapes, codes + 1).long() - first
        shapes = expand(first, counts)
        starts = at(positions, owners(counts))
        known = letter_readings(
            starts, starts + 1, at(self.shape_letters, shapes), at(self.shape_costs, shapes), self.bit
        )

        reach = self.MOST_UNKNOWN_IN_A_ROW
        plain_before = totals_before(text.has(chars.PLAIN))
        is_near_latin = near(plain_before, positions + reach + 1) > near(plain_before, positions - reach)
        is_in_word = text.has_at(positions - 1, chars.SOLID | chars.SYMBOL) | text.has_at(
            positions + 1, chars.SOLID | chars.SYMBOL
        )
        is_emoji = text.has_at(positions, chars.EMOJI)
        is_inside = text.has_at(positions - 1, chars.LETTER) & (
            text.has_at(positions + 1, chars.LETTER) | text.has_at(positions + 1, chars.INVISIBLE)
        )
        is_certain = text.has_at(positions, chars.TWIN | chars.LATIN) & text.has_at(
            positions, chars.LOOK_ALIKE
        )
        guessed = find(is_near_latin & is_in_word & (is_inside | ~is_emoji) & ~is_certain)
        starts = at(positions, guessed)
        costs = torch.where(
            text.has_at(starts, chars.LOOK_ALIKE), self.OTHER_SHAPE_COST, self.UNKNOWN_SHAPE_COST
        )
        return concatenate([known, any_letter(starts, starts + 1, costs, self.bit, spans.letter_count())])

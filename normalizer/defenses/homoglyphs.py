"""Letters of other scripts, and symbols, in the place of Latin ones: `ѕсаrу` and `ʂ†υρ尺` read as they look.

Exact twins inside a Latin word are swapped outright. Every other shape is a reading for the decoder.
Left alone: words and posts that really are in another script, links, addresses, mentions and hashtags.
"""

import torch

from normalizer.decoder.readings import Readings, concatenate, letter_readings, no_readings, select_readings
from normalizer.decoder.spans import Spans
from normalizer.defenses.base import CharacterDefense, WordDefense
from normalizer.model import chars, costs
from normalizer.model.batch import Batch
from normalizer.model.chunks import is_in_address
from normalizer.model.lexicon import Lexicon
from normalizer.model.parameters import HomoglyphsCosts
from normalizer.model.tensors import (
    at,
    between,
    filled,
    find,
    holds_anywhere,
    members,
    runs,
    totals_before,
)
from normalizer.tables import look_alikes
from normalizer.tables.materials import Materials


class Twins(CharacterDefense):
    def __init__(self, materials: Materials) -> None:
        super().__init__("homoglyphs")
        self.plain_codes = look_alikes.twin_codes()

    def forward(self, batch: Batch, lexicon: Lexicon) -> None:
        positions = batch.find(chars.TWIN)
        if positions.size(0) == 0:
            return
        beside_latin = batch.has_at(positions - 1, chars.PLAIN) | batch.has_at(positions + 1, chars.PLAIN)
        if not holds_anywhere(beside_latin):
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
    folds_scripts = True
    kin = "accents"

    costs: HomoglyphsCosts

    def __init__(self, materials: Materials) -> None:
        super().__init__("homoglyphs", materials.parameters.homoglyphs.doubt)
        self.costs = materials.parameters.homoglyphs
        self.first_shapes, self.shape_letters, self.shape_costs = look_alikes.shape_tables(
            materials.vocabulary.letters, self.costs
        )

    def forward(self, spans: Spans) -> Readings:
        text = spans.text
        positions = find(text.has(chars.LETTER | chars.SYMBOL) & ~text.has(chars.PLAIN))
        if positions.size(0) == 0:
            return no_readings()
        plain_before = totals_before(text.has(chars.PLAIN))
        is_near_plain = (
            between(
                plain_before,
                text.stepped(positions, -self.costs.reach),
                text.stepped(positions, self.costs.reach) + 1,
            )
            > 0
        )
        is_in_word = text.has_at(positions - 1, chars.LETTER | chars.SYMBOL) | text.has_at(
            positions + 1, chars.LETTER | chars.SYMBOL
        )
        is_among_plain = (
            is_in_word
            & is_near_plain
            & (
                text.has_at(positions, chars.SYMBOL)
                | at(spans.piece_has_latin, at(spans.piece_indexes(), positions))
            )
        )

        codes = at(text.codes, positions).clamp(max=chars.LAST_SHAPED_CODE)
        rows, shapes = members(self.first_shapes, codes)
        # A symbol on its own is more likely maths: `x ∈ ℝ`.
        is_lone = text.has_at(positions - 1, chars.SPACE) & text.has_at(positions + 1, chars.SPACE)
        starts, prices = at(positions, rows), at(self.shape_costs, shapes)
        surcharges = self.costs.lone_symbol_cost * at(is_lone & text.has_at(positions, chars.SYMBOL), rows)
        known = letter_readings(
            starts, starts + 1, at(self.shape_letters, shapes), prices + surcharges, self.bit
        )
        known = select_readings(known, find(at(is_among_plain, rows) | (prices < self.costs.same_sound)))

        # An emoji is a letter only inside a word; at its edge it is just an emoji.
        is_inside = text.has_at(positions - 1, chars.LETTER) & text.has_at(
            positions + 1, chars.LETTER | chars.INVISIBLE
        )
        is_known = text.has_at(positions, chars.LOOK_ALIKE)
        is_certain = is_known & text.has_at(positions, chars.TWIN | chars.LATIN)
        guessed = find(is_among_plain & ~is_certain & (is_inside | ~text.has_at(positions, chars.EMOJI)))
        starts = at(positions, guessed)
        prices = torch.where(
            at(is_known, guessed), self.costs.other_shape_cost, self.costs.unknown_shape_cost
        )
        return concatenate(
            [known, letter_readings(starts, starts + 1, filled(starts, costs.ANY_LETTER), prices, self.bit)]
        )

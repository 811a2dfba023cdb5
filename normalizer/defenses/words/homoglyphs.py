"""Letters of other scripts, and symbols, in the place of Latin ones: `ѕсаrу` and `ʂ†υρ尺` read as they look.

`twins.py` swaps exact twins outright. Every other shape is a reading for the decoder.
Left alone: words and posts that really are in another script.
"""

from typing import Final

import numpy as np
import torch

from normalizer.decoder.readings import Readings, concatenate, letter_readings, no_readings, select_readings
from normalizer.decoder.spans import Spans
from normalizer.defenses.base import WordDefense
from normalizer.lexicon import costs
from normalizer.model.parameters import HomoglyphsCosts
from normalizer.model.tables import Tables
from normalizer.tensors.ranges import at, between, filled, find, has, members, totals_before
from normalizer.text import chars
from normalizer.text.shape_grades import GRADES


class Homoglyphs(WordDefense):
    folds_scripts = True
    kin = "accents"

    # Up to here, a look-alike is an everyday letter with an accent, or a sign with a well-known reading.
    LAST_EVERYDAY_CODE: Final[int] = 0xFF

    costs: HomoglyphsCosts

    def __init__(self, tables: Tables) -> None:
        super().__init__("homoglyphs")
        self.costs = tables.costs.homoglyphs
        self.first_shapes, self.shape_letters = (
            tables.characters.first_shapes,
            tables.characters.shape_letters,
        )
        steps = [
            0,
            self.costs.confusable,
            self.costs.drawn_alike,
            self.costs.same_sound,
            4 * self.costs.same_sound,
        ]
        self.shape_costs = (
            torch.tensor(np.interp(tables.characters.shape_grades, GRADES, steps)).round().long()
        )

    def forward(self, spans: Spans) -> Readings:
        text = spans.text
        positions = find(text.has(chars.LETTER | chars.SYMBOL) & ~text.has(chars.PLAIN | chars.SCRIPT_MARK))
        if positions.size(0) == 0:
            return no_readings()
        is_in_word = has(
            at(text.flags, positions - 1) | at(text.flags, positions + 1), chars.LETTER | chars.SYMBOL
        )
        own_script = totals_before(text.has(chars.OWN_SCRIPT))
        tokens = at(spans.token_indexes, positions)
        is_among_plain = is_in_word & at(
            between(own_script, spans.tokens.starts, spans.tokens.ends) > 0, tokens
        )

        codes = at(text.codes, positions).clamp(max=chars.LAST_SHAPED_CODE)
        rows, shapes = members(self.first_shapes, codes)
        starts, prices = at(positions, rows), at(self.shape_costs, shapes)
        known = letter_readings(starts, starts + 1, at(self.shape_letters, shapes), prices, self.bit)
        known = select_readings(known, find(at(is_among_plain, rows) | (prices < self.costs.same_sound)))

        # An emoji is a letter only inside a word; at its edge it is just an emoji.
        is_inside = text.has_at(positions - 1, chars.LETTER) & text.has_at(
            positions + 1, chars.LETTER | chars.INVISIBLE
        )
        is_known = text.has_at(positions, chars.LOOK_ALIKE)
        is_certain = text.has_at(positions, chars.TWIN) | is_known & (
            at(text.codes, positions) <= self.LAST_EVERYDAY_CODE
        )
        guessed = find(is_among_plain & ~is_certain & (is_inside | ~text.has_at(positions, chars.EMOJI)))
        starts = at(positions, guessed)
        prices = torch.where(
            at(is_known, guessed), self.costs.other_shape_cost, self.costs.unknown_shape_cost
        )
        return concatenate(
            [known, letter_readings(starts, starts + 1, filled(starts, costs.ANY_LETTER), prices, self.bit)]
        )

"""Letters of other scripts, and symbols, in the place of Latin ones: `ѕсаrу` and `ʂ†υρ尺` read as they look.

`twins.py` swaps exact twins outright. Every other shape is a reading for the decoder.
Left alone: words and posts that really are in another script.
"""

from typing import Final

import numpy as np
import torch

from normalizer.model.decoder.proposers import WordDefense
from normalizer.model.decoder.readings import (
    Readings,
    concatenate,
    letter_readings,
    no_readings,
    select_readings,
)
from normalizer.model.decoder.spans import Spans
from normalizer.model.lexicon import costs
from normalizer.model.schema.tables import Tables
from normalizer.model.tensors.ranges import at, between, filled, find, has, members, totals_before
from normalizer.model.text import chars
from normalizer.model.text.shape_grades import GRADES


class Homoglyphs(WordDefense):
    folds_scripts = True

    # Up to here, a look-alike is an everyday letter with an accent, or a sign with a well-known reading.
    LAST_EVERYDAY_CODE: Final[int] = 0xFF

    # No table of shapes is complete, so what stands in a Latin word may be any letter.
    UNKNOWN_SHAPE_COST: Final[int] = 44
    OTHER_SHAPE_COST: Final[int] = 100
    CONFUSABLE: Final[int] = 5
    DRAWN_ALIKE: Final[int] = 10
    # A letter may also stand for the one that it sounds like, or a sign for its initial.
    SAME_SOUND: Final[int] = 19

    def __init__(self, tables: Tables) -> None:
        super().__init__(tables)
        self.first_shapes, self.shape_letters = (
            tables.characters.first_shapes,
            tables.characters.shape_letters,
        )
        steps = [0, self.CONFUSABLE, self.DRAWN_ALIKE, self.SAME_SOUND, 4 * self.SAME_SOUND]
        self.shape_costs = (
            torch.tensor(np.interp(tables.characters.shape_grades, GRADES, steps)).round().long()
        )

    def forward(self, spans: Spans) -> Readings:
        text = spans.text
        positions = find(text.has(chars.LETTER | chars.SYMBOL) & ~text.has(chars.PLAIN | chars.SCRIPT_MARK))
        if positions.size(0) == 0:
            return no_readings()
        beside = at(text.flags, positions - 1) | at(text.flags, positions + 1)
        is_in_word = has(beside, chars.LETTER | chars.SYMBOL | chars.APOSTROPHE)
        own_script = totals_before(text.has(chars.OWN_SCRIPT))
        tokens = at(spans.token_indexes, positions)
        is_among_plain = is_in_word & at(
            between(own_script, spans.tokens.starts, spans.tokens.ends) > 0, tokens
        )

        codes = at(text.codes, positions).clamp(max=chars.LAST_SHAPED_CODE)
        rows, shapes = members(self.first_shapes, codes)
        starts, prices = at(positions, rows), at(self.shape_costs, shapes)
        known = letter_readings(starts, starts + 1, at(self.shape_letters, shapes), prices, self.bit)
        known = select_readings(known, find(at(is_among_plain, rows) | (prices < self.SAME_SOUND)))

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
        prices = torch.where(at(is_known, guessed), self.OTHER_SHAPE_COST, self.UNKNOWN_SHAPE_COST)
        return concatenate(
            [known, letter_readings(starts, starts + 1, filled(starts, costs.ANY_LETTER), prices, self.bit)]
        )

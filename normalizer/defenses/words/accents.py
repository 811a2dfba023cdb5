"""Accents as a disguise: `lósér` reads `loser`.

Left alone: words and names that are spelled that way (`café`, `Dvořák`), and posts in other languages.
"""

import torch

from normalizer.decoder.readings import Readings, letter_readings, no_readings
from normalizer.decoder.spans import Spans
from normalizer.defenses.base import WordDefense
from normalizer.model.parameters import AccentsCosts
from normalizer.model.tables import Tables
from normalizer.tensors.ranges import at, find, following, near
from normalizer.text import chars


class Accents(WordDefense):
    is_spelling = True
    folds_accents = True
    kin = "homoglyphs"

    costs: AccentsCosts

    def __init__(self, tables: Tables) -> None:
        super().__init__("accents")
        self.costs = tables.costs.accents
        self.bare_letters = tables.characters.bare_letters

    def forward(self, spans: Spans) -> Readings:
        text = spans.text
        is_accented = text.has(chars.OWN_SCRIPT) & ((text.codes > ord("z")) | following(text.has(chars.MARK)))
        starts = find(is_accented)
        if starts.size(0) == 0:
            return no_readings()
        letters = near(self.bare_letters, at(text.codes, starts))
        known = find(letters > 0)
        starts = at(starts, known)
        ends = torch.where(text.has_at(starts + 1, chars.MARK), starts + 2, starts + 1)
        return letter_readings(
            starts,
            ends,
            at(letters, known),
            self.costs.accent + self.costs.own_accent * text.has_at(starts, chars.PLAIN),
            self.bit,
        )

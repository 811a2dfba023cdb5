"""A filler letter or digit: `ixdxixoxt`, `t1r1a1s1h` and `cry123pto` read `idiot`, `trash` and `crypto`.

Left alone: listed words, such as `banana`.
"""

import torch

from normalizer.decoder.readings import Skips
from normalizer.decoder.spans import Spans
from normalizer.defenses.base import SkipDefense
from normalizer.lexicon import words
from normalizer.lexicon.lexicon import has_trait
from normalizer.model.parameters import FillersCosts
from normalizer.model.tables import Tables
from normalizer.tensors.ranges import at, filled, find, following, previous, windows
from normalizer.text import chars


class Fillers(SkipDefense):
    costs: FillersCosts

    def __init__(self, tables: Tables) -> None:
        super().__init__("fillers")
        self.costs = tables.costs.fillers

    def forward(self, spans: Spans) -> Skips:
        text, codes = spans.text, spans.folded
        is_strange = at(~has_trait(spans.lexicon, spans.core_words, words.ESTABLISHED), spans.token_indexes)
        is_solid, is_digit = text.has(chars.SOLID), text.has(chars.DIGIT)
        is_inner = is_solid & previous(is_solid) & following(is_solid) & is_strange
        next_codes = following(codes)
        recurs = (
            is_inner
            & following(following(is_inner))
            & (codes == following(next_codes))
            & (codes != next_codes)
        )
        is_counted = is_inner & is_digit & (previous(is_digit) | following(is_digit))
        positions = find(recurs | previous(previous(recurs)) | is_counted)
        pairs = windows(recurs, positions - 4, 7)[:, ::2]
        is_regular = (pairs[:, 1:] & pairs[:, :-1]).any(1)
        prices = torch.where(at(is_counted, positions), self.costs.digit_in_row, self.costs.twice)
        prices.masked_fill_(is_regular, self.costs.regular)
        return Skips(positions, prices, filled(positions, self.bit))

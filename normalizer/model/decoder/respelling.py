"""Disguised words that no list has: `Zorb4n0te` is read by taking each form for its likeliest letter."""

import torch
from torch import Tensor

from normalizer.model.decoder.readings import (
    Candidates,
    Readings,
    no_candidates,
    select_candidates,
    select_readings,
)
from normalizer.model.decoder.spans import Spans
from normalizer.model.lexicon import costs
from normalizer.model.schema import parameters
from normalizer.model.tensors.ranges import at, expand, find, has, previous, runs, sum_over, totals_before
from normalizer.model.text import chars


def respelled(spans: Spans, readings: Readings) -> tuple[Tensor, Candidates]:
    """By position, the letter that starts there or 0; and the words that those letters make."""
    text = spans.text
    first = _first_choices(spans, readings)
    letters = (spans.letters * text.has(chars.PLAIN)).long()
    if first.starts.size(0) == 0:
        return letters, no_candidates()
    inner = expand(first.starts + 1, first.ends - first.starts - 1)
    letters.index_fill_(0, inner, 0).scatter_(0, first.starts, first.letters)
    starts, ends = runs((letters > 0).index_fill_(0, inner, True))

    solid = find(letters)
    spelled = at(letters, solid)
    lengths = sum_over(letters > 0, starts, ends)
    offsets = totals_before(lengths)
    table = spans.lexicon.letter_pair_costs
    rows = at(spans.letter_rows, solid)
    pairs = (previous(spelled).index_fill_(0, offsets[:-1], 0) + rows) * table.size(2) + spelled
    closing = at(table.view(-1), at(rows + spelled, offsets[1:] - 1) * table.size(2))
    prices = (
        at(totals_before(at(table.view(-1), pairs)), offsets).diff() + closing + parameters.UNKNOWN_RESPELLED
    ).clamp(min=parameters.CHEAPEST_RESPELLED)

    in_words = torch.searchsorted(ends, first.starts, right=True)
    prices.scatter_add_(0, in_words, first.costs)
    # Few words mix defenses here, so the latest stage's stands for all.
    defenses = torch.zeros_like(starts).scatter_reduce_(0, in_words, first.defenses, "amax")
    read = torch.bincount(in_words, minlength=starts.size(0))
    is_whole = ~text.has_at(starts - 1, chars.SOLID) & ~text.has_at(ends, chars.SOLID)
    found = Candidates(starts, ends, torch.zeros_like(starts), prices, defenses)
    return letters, select_candidates(
        found, find(is_whole & (read > 0) & (read * 2 <= lengths) & (lengths > 2))
    )


def _first_choices(spans: Spans, readings: Readings) -> Readings:
    """The longest and then the cheapest reading at each position, without overlaps."""
    text = spans.text
    is_usable = (readings.letters != costs.ANY_LETTER) & (readings.costs <= parameters.DEAREST_READING)
    # A plain letter is taken as it is, and so is the punctuation that ends a word.
    is_single = readings.ends - readings.starts == 1
    flags = at(text.flags, readings.starts)
    is_usable &= ~(has(flags, chars.PLAIN) & text.has_at(readings.ends - 1, chars.PLAIN))
    is_usable &= ~(is_single & has(flags, chars.CLOSER) & ~text.has_at(readings.ends, chars.SOLID))
    is_usable &= ~(is_single & has(flags, chars.OPENER) & ~text.has_at(readings.starts - 1, chars.SOLID))
    readings = select_readings(readings, find(is_usable))
    if readings.starts.size(0) == 0:
        return readings
    shortness = (parameters.LONGEST_FORM - readings.ends + readings.starts).clamp(min=0)
    order = ((readings.starts << 12) + (shortness << 8) + readings.costs).sort(stable=True)[1]
    starts = at(readings.starts, order)
    order = at(order, find(starts != previous(starts)))
    is_clear = at(readings.starts, order) >= previous(at(readings.ends, order).cummax(0)[0])
    return select_readings(readings, at(order, find(is_clear)))

"""What it costs to leave the characters between two words as they are."""

import torch
from torch import Tensor

from normalizer.model.decoder.spans import Spans
from normalizer.model.schema import parameters
from normalizer.model.tensors.ranges import at, filled, find, has, is_one_of
from normalizer.model.text import chars
from normalizer.model.text.batch import Batch


def gap_costs(spans: Spans) -> tuple[Tensor, Tensor]:
    """By position: the cost of leaving it, and whether it parts words."""
    text = spans.text
    is_space = text.has(chars.SPACE)
    prices = torch.zeros([text.size()], dtype=torch.int64)
    marks = find(~text.has(chars.SOLID | chars.SPACE))
    if marks.size(0) > 0:
        prices.scatter_(0, marks, _mark_costs(text, marks))

    # People part words with a space or a new line; a form feed or a lone carriage return is a separator.
    parts_words = is_space & ((text.codes <= ord("\n")) | (text.codes >= ord(" ")))
    is_odd_space = parts_words & (text.codes != ord(" ")) & (spans.gap_ends - spans.gap_starts == 1)
    return prices.masked_fill_(is_odd_space, parameters.ODD_SPACE), parts_words


def _mark_costs(text: Batch, marks: Tensor) -> Tensor:
    codes, flags = at(text.codes, marks), at(text.flags, marks)
    before, after = at(text.flags, marks - 1), at(text.flags, marks + 1)
    follows_solid, precedes_solid = has(before, chars.SOLID), has(after, chars.SOLID)
    is_opener, is_closer = has(flags, chars.OPENER), has(flags, chars.CLOSER)
    is_usual = torch.where(precedes_solid & ~follows_solid, is_opener, is_closer)
    prices = filled(marks, parameters.SYMBOL).masked_fill_(is_opener | is_closer, parameters.MISPLACED)
    # These are never letters, so a word gains nothing by taking them in.
    prices.masked_fill_(is_usual | is_one_of(codes, ".,;:?"), parameters.PUNCTUATION)
    prices.masked_fill_((codes == ord("*")) | (is_one_of(codes, "([{<") & is_usual), parameters.EMPHASIS)
    is_inner_bracket = follows_solid & precedes_solid & is_one_of(codes, "()[]{}<>")
    return prices.masked_fill_(is_inner_bracket, parameters.SYMBOL)

"""What it costs to leave the characters between two words as they are."""

from typing import Final

import torch
from torch import Tensor, nn

from normalizer.decoder.spans import Spans
from normalizer.model import chars
from normalizer.model.tensors import at, find, following, is_one_of, previous, sum_by


class Gaps(nn.Module):
    # Punctuation in its usual place, against a symbol that is more likely a letter.
    PUNCTUATION: Final[int] = 5
    EMPHASIS: Final[int] = 35
    MISPLACED: Final[int] = 45
    SYMBOL: Final[int] = 70
    LONE_APOSTROPHE: Final[int] = 100
    # Where words are set apart by wide gaps, a narrow one is within a word.
    NARROW_GAP: Final[int] = 50

    def forward(self, spans: Spans) -> tuple[Tensor, Tensor]:
        """By position: the cost of leaving it, and whether it parts words."""
        text = spans.text
        is_space = text.has(chars.SPACE)
        prices = torch.zeros([text.size()], dtype=torch.int64)
        marks = find(~text.has(chars.SOLID | chars.SPACE))
        codes = at(text.codes, marks)
        leads = text.has_at(marks + 1, chars.SOLID) & ~text.has_at(marks - 1, chars.SOLID)
        is_usual = torch.where(leads, text.has_at(marks, chars.OPENER), text.has_at(marks, chars.CLOSER))
        mark_costs = torch.where(text.has_at(marks, chars.OPENER | chars.CLOSER), self.MISPLACED, self.SYMBOL)
        # These are never letters, so a word gains nothing by taking them in.
        mark_costs.masked_fill_(is_usual | is_one_of(codes, ".,;:?"), self.PUNCTUATION)
        is_inside = text.has_at(marks + 1, chars.SOLID) & text.has_at(marks - 1, chars.SOLID)
        mark_costs.masked_fill_((codes == ord("*")) | (is_one_of(codes, "([{<") & is_usual), self.EMPHASIS)
        mark_costs.masked_fill_(is_one_of(codes, "$#") & text.has_at(marks + 1, chars.DIGIT), self.EMPHASIS)
        mark_costs.masked_fill_(is_inside & is_one_of(codes, "()[]{}<>"), self.SYMBOL)
        is_lone = text.has_at(marks - 1, chars.SPACE) & text.has_at(marks + 1, chars.SPACE)
        mark_costs.masked_fill_(is_lone & text.has_at(marks, chars.APOSTROPHE), self.LONE_APOSTROPHE)
        prices.scatter_(0, marks, mark_costs)

        is_solid = text.has(chars.SOLID)
        is_lone_solid = is_solid & ~previous(is_solid) & ~following(is_solid)
        narrow = find((text.codes == ord(" ")) & previous(is_lone_solid) & following(is_lone_solid))
        wide = find(is_space & following(is_space) & previous(is_lone_solid))
        wide_counts = sum_by(at(spans.passages, wide), torch.ones_like(wide), spans.passage_count())
        prices.scatter_(0, narrow, self.NARROW_GAP * at(wide_counts > 1, at(spans.passages, narrow)))

        # People part words with a space or a new line; a form feed or a lone carriage return is a separator.
        parts_words = is_space & ((text.codes <= ord("\n")) | (text.codes >= ord(" ")))
        odd_spaces = find(parts_words & (text.codes != ord(" ")) & (spans.gap_ends - spans.gap_starts == 1))
        prices.scatter_(0, odd_spaces, torch.full_like(odd_spaces, self.EMPHASIS))
        return prices, parts_words

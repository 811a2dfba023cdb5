"""Chooses the languages that compete to explain a passage."""

from typing import Final

import torch
from torch import Tensor, nn

from normalizer.lexicon import honest_symbols
from normalizer.lexicon.honest import ngrams
from normalizer.lexicon.word_tables import LetterModels
from normalizer.tensors.ranges import (
    at,
    find,
    following,
    has,
    indexes_below,
    near,
    spread,
    sum_by,
    totals_before,
)
from normalizer.text import chars
from normalizer.text.batch import Batch


def sums_by_group(values: Tensor, groups: Tensor, count: int) -> Tensor:
    """The sum of each group's rows. Groups are sorted."""
    offsets = totals_before(torch.bincount(groups, minlength=count))[:-1]
    # These are small whole numbers, which floats add up exactly, and ten times as fast.
    return torch.embedding_bag(values.float(), indexes_below(values.size(0)), offsets)[0].long()


class Languages(nn.Module):
    """Words tell languages apart best. Where a disguise has spoiled them, letters in threes still do."""

    # What any language but the first starts behind with.
    PRIOR: Final[int] = 20
    # People switch languages, so the rest of a passage says no more than this about its doubtful part.
    MOST_CONTEXT: Final[int] = 70
    # A second language is tried if it is this close; the first language, if it is this close.
    MARGIN: Final[int] = 30
    FIRST_MARGIN: Final[int] = 80
    # Spans this long that still leave two languages level are a flood, which a second reading would double.
    LONGEST_CONTEST: Final[int] = 240

    def __init__(self, models: LetterModels) -> None:
        super().__init__()
        self.symbols, self.trigram_costs, self.letter_costs = models
        self.count = self.letter_costs.size(1)
        self.margins = torch.tensor([0, self.MARGIN, self.FIRST_MARGIN])
        self.priors = (torch.arange(self.count) > 0) * self.PRIOR

    def forward(
        self, batch: Batch, starts: Tensor, ends: Tensor, passages: Tensor, inside: Tensor, outside: Tensor
    ) -> tuple[Tensor, Tensor]:
        """By passage: its two likeliest languages and the first one, each -1 if hopeless; and their priors.

        The ranges are the passages' spans. `inside` and `outside` are the words' costs by language.
        """
        count = inside.size(0)
        if self.count == 1:
            return torch.tensor([0, -1, -1]).repeat(count, 1), torch.zeros([count, 3], dtype=torch.int64)
        outside = outside[:, : self.count]
        context = (outside - outside.amin(1, keepdim=True)).clamp_max_(self.MOST_CONTEXT) + self.priors
        rows, positions = spread(starts - 1, ends - starts + 1)
        owners, firsts = at(passages, rows), totals_before(ends - starts + 1)[:-1]
        codes = at(batch.codes, positions)
        letter_costs = self._letter_costs(batch, codes, firsts, owners, count)
        scores = context + inside[:, : self.count] + (letter_costs >> 1)
        # Ties go to the earlier language, whatever the batch.
        ranked = ((scores << 6) + torch.arange(self.count)).topk(2, 1, False)[0]
        chosen = torch.cat([ranked & 63, torch.zeros_like(ranked[:, :1])], 1)
        is_close = scores.gather(1, chosen) - (ranked[:, :1] >> 6) <= self.margins
        is_close[:, 1].logical_and_(sum_by(passages, ends - starts, count) <= self.LONGEST_CONTEST)
        # Signs for letters blur a language, and the first one's terms are borrowed everywhere.
        flags = at(batch.flags, positions)
        is_sign = (
            (near(self.symbols, codes) > 0) & ~has(flags, chars.LETTER) & following(has(flags, chars.LATIN))
        )
        is_close[:, 2].logical_or_(sum_by(owners, is_sign, count))
        # In TorchScript, `&=` on a slice would change nothing.
        is_close[:, 2].logical_and_(~((chosen[:, :2] == 0) & is_close[:, :2]).any(1))
        return chosen.masked_fill(~is_close, -1), context.gather(1, chosen)

    def _letter_costs(
        self, batch: Batch, codes: Tensor, firsts: Tensor, owners: Tensor, count: int
    ) -> Tensor:
        # A span's first place holds a 0, so that no trigram reaches into another.
        symbols = near(self.symbols, codes).int().index_fill_(0, firsts, 0)
        kept = find(symbols.to(torch.bool).index_fill_(0, firsts, True))
        symbols = at(symbols, kept)
        trigrams = ngrams(symbols, honest_symbols.LETTERS, 3) * (symbols > 0)
        letters = at(batch.alphabet.letters, at(codes, kept)).int() * (symbols > 0)
        offsets = totals_before(torch.bincount(at(owners, kept), minlength=count))[:-1].int()
        # These are small whole numbers, which floats add up exactly.
        totals = torch.embedding_bag(self.trigram_costs, trigrams, offsets)[0]
        return totals.add_(torch.embedding_bag(self.letter_costs, letters, offsets)[0]).long()

"""Finds familiar words that may be parts of one word: `augment ed`, `k i l l`, `di sg ust`."""

from typing import Final, NamedTuple

import torch
from torch import Tensor, nn

from normalizer.lexicon import words
from normalizer.lexicon.lexicon import Lexicon, has_trait, keys_of, words_in
from normalizer.tensors.hashing import concatenated, slot_of
from normalizer.tensors.ranges import at, find, following, near


class Row(NamedTuple):
    """In the order of the text."""

    hashes: Tensor
    lengths: Tensor
    costs: Tensor
    has_next: Tensor  # whether the next one is its neighbour in the same post


class Fragments(nn.Module):
    # `some thing` gains less than this by joining; `th is` gains more.
    LEAST_GAIN: Final[int] = 85
    # A third part must add this much.
    FURTHER_GAIN: Final[int] = 50
    # Two words that together cost less are both everyday ones.
    LEAST_PAIR_COST: Final[int] = 140
    # A word of one or two letters that costs more is no everyday word.
    COMMON_SHORT_COST: Final[int] = 98
    # Longer parts of a word in three or more show up as unfamiliar by themselves.
    LONGEST_TWO_PARTS: Final[int] = 6

    def forward(self, row: Row, languages: Tensor | None, lexicon: Lexicon) -> tuple[Tensor, Tensor]:
        """The words that surely look like parts, and the short, rare ones beside another such."""
        parts = self._joining(row, languages, lexicon)
        is_short = row.lengths <= 2
        firsts = find(is_short & following(is_short) & row.has_next)
        if firsts.size(0) == 0:
            return parts, firsts
        are_single = at(row.lengths, firsts) + at(row.lengths, firsts + 1) == 2
        spelled = at(firsts, find(are_single & following(are_single) & (following(firsts) == firsts + 1)))
        are_rare = torch.minimum(at(row.costs, firsts), at(row.costs, firsts + 1)) > self.COMMON_SHORT_COST
        rare = at(firsts, find(are_rare))
        return torch.cat([parts, spelled, spelled + 1, spelled + 2]), torch.cat([rare, rare + 1])

    def _joining(self, row: Row, languages: Tensor | None, lexicon: Lexicon) -> Tensor:
        hashes, lengths, costs, has_next = row
        firsts = find((costs + following(costs) >= self.LEAST_PAIR_COST) & has_next)
        seconds, first_lengths = firsts + 1, at(lengths, firsts)
        joined = concatenated(at(hashes, firsts), first_lengths, at(hashes, seconds))
        limits = at(costs, firsts) + at(costs, seconds) - self.LEAST_GAIN
        joined_lengths = first_lengths + at(lengths, seconds)

        short = find((joined_lengths <= self.LONGEST_TWO_PARTS) & at(has_next, seconds))
        thirds = at(firsts, short) + 2
        keys = torch.cat(
            [joined, concatenated(at(joined, short), at(joined_lengths, short), at(hashes, thirds))]
        )
        limits = torch.cat([limits, at(limits, short) + at(costs, thirds) - self.FURTHER_GAIN])
        firsts, lasts = torch.cat([firsts, thirds - 2]), torch.cat([seconds, thirds])
        languages = torch.zeros_like(firsts) if languages is None else at(languages, firsts)

        least_costs = lexicon.least_costs
        rows = find(
            near(least_costs, slot_of(keys_of(keys, languages), least_costs.size(0))) <= limits.clamp_max(254)
        )
        if rows.size(0) == 0:
            return rows
        word_ids = words_in(lexicon, at(keys, rows), at(languages, rows))
        is_gain = has_trait(lexicon, word_ids, words.ESTABLISHED) & (
            at(lexicon.costs, word_ids) <= at(limits, rows)
        )
        rows = at(rows, find(is_gain))
        return torch.cat([at(firsts, rows), at(firsts, rows) + 1, at(lasts, rows)])

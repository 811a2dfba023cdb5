"""The words from which a shelf is built."""

from typing import NamedTuple

import torch
from torch import Tensor

from normalizer.lexicon import words
from normalizer.tensors.ranges import expand, find, has, totals_before


class Spellings(NamedTuple):
    # By row.
    ids: Tensor
    languages: Tensor
    costs: Tensor
    traits: Tensor
    starts: Tensor  # one more than rows
    # End to end.
    codes: Tensor
    letters: Tensor

    def where(self, is_kept: Tensor) -> "Spellings":
        rows = find(is_kept)
        lengths = self.starts.diff()[rows]
        places = expand(self.starts[rows], lengths)
        return Spellings(
            self.ids[rows],
            self.languages[rows],
            self.costs[rows],
            self.traits[rows],
            totals_before(lengths),
            self.codes[places],
            self.letters[places],
        )

    def commonest(self, first_count: int, other_count: int) -> "Spellings":
        """So many of the first language and of each other, and every term. Languages must be in order."""
        ranks = torch.arange(len(self.ids)) - torch.searchsorted(self.languages, self.languages)
        is_common = ranks < torch.where(self.languages == 0, first_count, other_count)
        return self.where(is_common | has(self.traits, words.SENSITIVE))

"""Judges whether a passage is in another language than the lexicon's."""

from typing import Final

import torch
from torch import Tensor, nn

from normalizer.model import words
from normalizer.model.lexicon import Lexicon, has_trait
from normalizer.model.tensors import at, find, sum_by


class Language(nn.Module):
    """Each word votes for the languages in which it is at home, and against the rest.

    One language must win on its own: the fragments of a split sentence are each a word somewhere,
    but not all in the same place.
    """

    LANGUAGE_BITS: Final[int] = 31
    # One word in this many must be plainly foreign.
    SPARSEST_FOREIGN: Final[int] = 5
    # Shorter chunks are words in every language.
    SHORTEST_VOTER: Final[int] = 3

    def forward(
        self,
        word_ids: Tensor,
        lengths: Tensor,
        is_other_script: Tensor,
        passages: Tensor,
        count: int,
        lexicon: Lexicon,
    ) -> Tensor:
        """The first four are by chunk; the result is by passage."""
        is_foreign = (
            has_trait(lexicon, word_ids, words.FOREIGN) & (lengths >= self.SHORTEST_VOTER) & ~is_other_script
        )
        is_ours = (
            has_trait(lexicon, word_ids, words.ESTABLISHED) & ~is_foreign & ~is_other_script & (lengths > 1)
        )
        chunk_counts = torch.bincount(at(passages, find(lengths > 0)), minlength=count)
        other_script = sum_by(passages, is_other_script, count)
        may_be_foreign = (
            sum_by(passages, is_foreign, count) + other_script
        ) * self.SPARSEST_FOREIGN >= chunk_counts

        voters = find(at(may_be_foreign, passages) & (is_foreign | is_ours))
        languages = at(lexicon.languages, at(word_ids, voters)).unsqueeze(1)
        is_at_home = (languages >> torch.arange(self.LANGUAGE_BITS, dtype=torch.int32)) & 1
        tally = torch.zeros([count, self.LANGUAGE_BITS], dtype=torch.int32)
        passages = at(passages, voters)
        votes_for = tally.index_add(0, passages, is_at_home * at(is_foreign, voters).unsqueeze(1))
        votes_for += other_script.unsqueeze(1).int()
        votes_against = tally.index_add(0, passages, (1 - is_at_home) * at(is_ours, voters).unsqueeze(1))
        is_dense = votes_for * self.SPARSEST_FOREIGN >= chunk_counts.unsqueeze(1)
        return ((votes_for > votes_against) & is_dense).any(1)

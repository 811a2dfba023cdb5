"""Judges whether a passage is in another language than the lexicon's."""

from typing import Final

import torch
from torch import Tensor, nn

from normalizer.model import words
from normalizer.model.lexicon import Lexicon
from normalizer.model.tensors import at, find, has, holds_anywhere, sum_by


class Language(nn.Module):
    """Each word votes for the languages in which it is at home, and against the rest.

    One language must win on its own: the fragments of a split sentence are each a word somewhere,
    but not all in the same place.
    """

    LANGUAGE_BITS: Final[int] = 31
    # Short chunks are words in every language, so a long one has more votes, and a winner needs one.
    LONG_WORD: Final[int] = 4
    MOST_VOTES: Final[int] = 3
    # A winner has one vote for every so many chunks.
    CHUNKS_PER_VOTE: Final[int] = 2

    def forward(
        self,
        word_ids: Tensor,
        lengths: Tensor,
        script_votes: Tensor,
        passages: Tensor,
        count: int,
        lexicon: Lexicon,
    ) -> Tensor:
        """The first four are by chunk; the result is by passage."""
        is_other_script = script_votes > 0
        traits = at(lexicon.traits, word_ids)
        is_foreign = has(traits, words.FOREIGN) & ~is_other_script
        is_long = is_foreign & ((lengths >= self.LONG_WORD) | has(traits, words.ACCENTED))
        other_script_votes = sum_by(passages, script_votes, count).clamp(min=0) * self.MOST_VOTES
        has_long_word = (sum_by(passages, is_long, count) + other_script_votes) > 0
        sizes = sum_by(passages, lengths > 0, count)
        is_in_other_script = other_script_votes * self.CHUNKS_PER_VOTE >= sizes
        if not holds_anywhere(has_long_word):
            return is_in_other_script

        is_ours = has(traits, words.ESTABLISHED) & ~is_foreign & ~is_other_script
        voters = find(at(has_long_word, passages) & (is_foreign | is_ours))
        candidates, rows = torch.unique_consecutive(at(passages, voters), return_inverse=True)
        languages = at(lexicon.languages, at(word_ids, voters)).unsqueeze(1)
        is_at_home = (languages >> torch.arange(self.LANGUAGE_BITS, dtype=torch.int32)) & 1
        votes = (at(lengths, voters) - 1).clamp(max=self.MOST_VOTES).int()
        tally = torch.zeros([candidates.size(0), self.LANGUAGE_BITS], dtype=torch.int32)
        votes_for = tally.index_add(0, rows, is_at_home * (votes * at(is_foreign, voters)).unsqueeze(1))
        votes_for += at(other_script_votes, candidates).unsqueeze(1).int()
        votes_against = tally.index_add(
            0, rows, (1 - is_at_home) * (votes * at(is_ours, voters)).unsqueeze(1)
        )

        wins = (votes_for > votes_against) & (
            votes_for * self.CHUNKS_PER_VOTE >= at(sizes, candidates).unsqueeze(1)
        )
        return is_in_other_script.scatter_(0, candidates, wins.any(1))

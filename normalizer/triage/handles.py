"""Mentions, hashtags and links, which are so common that they are told by their first characters alone."""

from typing import Final

import torch
from torch import Tensor, nn

from normalizer.model import chars, words
from normalizer.model.batch import Batch
from normalizer.model.lexicon import Lexicon, has_trait, step
from normalizer.model.tensors import at, find, is_one_of, joined_columns


class Handles(nn.Module):
    LONGEST_WORD: Final[int] = 24

    def forward(self, batch: Batch, starts: Tensor, ends: Tensor, lexicon: Lexicon) -> Tensor:
        """Whether each core is one."""
        signs = at(batch.codes, starts - 1)
        is_bare = (ends > starts) & ~is_one_of(batch.codes_at(starts - 2), "#*@$%&")
        is_handle = is_bare & (
            (signs == ord("@")) | (signs == ord("#")) & ~is_one_of(batch.codes_at(starts + 1), "#*")
        )
        is_handle.index_fill_(
            0,
            self._disguised_words(batch, find(is_handle & (signs == ord("@"))), starts, ends, lexicon),
            False,
        )

        colons = starts + len("http") + (batch.codes_at(starts + len("http")) == ord("s")).long()
        is_link = (
            (batch.codes_at(colons) == ord(":"))
            & (batch.codes_at(colons + 2) == ord("/"))
            & (colons + 2 < ends)
        )
        return is_handle | is_link & (at(batch.codes, starts) == ord("h"))

    def _disguised_words(
        self, batch: Batch, rows: Tensor, starts: Tensor, ends: Tensor, lexicon: Lexicon
    ) -> Tensor:
        """The rows whose `@` is the first letter of a word, as in `@sshole`, or may be, as in `@ss|-|ole`."""
        if rows.size(0) == 0:
            return rows
        positions = at(starts, rows) - 1
        nodes = torch.ones_like(rows, dtype=torch.int32)
        # Each start of a handle that is also the start of a word.
        prefixes: list[list[Tensor]] = []
        while rows.size(0) > 0 and len(prefixes) < self.LONGEST_WORD:
            nodes = step(lexicon.trie, nodes, at(batch.alphabet.nearest_letters, batch.codes_at(positions)))
            going = find(nodes * (positions < at(ends, rows)))
            rows, positions, nodes = at(rows, going), at(positions, going) + 1, at(nodes, going)
            prefixes.append([rows, positions, nodes])

        rows, positions, nodes = joined_columns(prefixes)
        is_whole = positions == at(ends, rows)
        is_word = is_whole & has_trait(lexicon, at(lexicon.trie.words, nodes), words.ESTABLISHED)
        is_symbol = ~is_whole & ~batch.has_at(positions, chars.SOLID | chars.APOSTROPHE)
        is_symbol &= ~is_one_of(at(batch.codes, positions), "_.-@")
        return at(rows, find(is_word | is_symbol))

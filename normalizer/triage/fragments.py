"""Finds familiar chunks that may be parts of one word: `augment ed`, `k i l l`, `don ' t`."""

from typing import Final

import torch
from torch import Tensor, nn

from normalizer.model import chars, words
from normalizer.model.batch import Batch
from normalizer.model.chunks import Chunks
from normalizer.model.hashing import TextHashes, look_up
from normalizer.model.lexicon import Lexicon, cost_of, has_trait
from normalizer.model.tensors import at, find, following, marked, near, previous


class Fragments(nn.Module):
    # `some thing` gains less than this by joining; `th is` gains more.
    LEAST_GAIN: Final[int] = 80
    # Two chunks that together cost less are both everyday words.
    LEAST_PAIR_COST: Final[int] = 140
    # A chunk of one or two letters that costs more is no everyday word.
    COMMON_SHORT_COST: Final[int] = 92
    MOST_JOINED: Final[int] = 3

    def forward(
        self,
        batch: Batch,
        chunks: Chunks,
        hashes: TextHashes,
        core_hashes: Tensor,
        costs: Tensor,
        lexicon: Lexicon,
    ) -> tuple[Tensor, Tensor]:
        """By chunk: whether it may be a fragment, and whether it is one of a row of single characters."""
        lengths = chunks.core_ends - chunks.core_starts
        touches_next = (following(chunks.core_starts) - chunks.core_ends == 1) & (lengths > 0)
        touches_next &= ~batch.has_at(chunks.core_ends, chars.BOUNDARY)
        found = [
            self._short_rarities(batch, chunks, lengths, costs),
            self._beside_apostrophes(batch, chunks, lengths),
        ]

        firsts = find(touches_next & (costs + following(costs) >= self.LEAST_PAIR_COST))
        joined_hashes, joined_lengths, apart = at(core_hashes, firsts), at(lengths, firsts), at(costs, firsts)
        for offset in range(1, self.MOST_JOINED):
            lasts = firsts + offset
            joined_hashes = hashes.concatenated(joined_hashes, joined_lengths, at(core_hashes, lasts))
            joined_lengths = joined_lengths + at(lengths, lasts)
            apart = apart + at(costs, lasts)
            joined = look_up(lexicon.table, joined_hashes)
            gains = apart - cost_of(lexicon, joined)
            hits = at(
                firsts,
                find((gains >= self.LEAST_GAIN * offset) & has_trait(lexicon, joined, words.ESTABLISHED)),
            )
            for member in range(offset + 1):
                found.append(hits + member)
            going = find(at(touches_next, lasts) & (joined_lengths <= 3 * (offset + 1)))
            firsts, apart = at(firsts, going), at(apart, going)
            joined_hashes, joined_lengths = at(joined_hashes, going), at(joined_lengths, going)

        is_single = (lengths == 1) | (chunks.ends - chunks.starts == 1)
        middles = find(is_single & previous(is_single) & following(is_single))
        middles = at(middles, find(batch.has_at(at(chunks.core_starts, middles), chars.LETTER)))
        middles = (
            self._with_next_in_post(batch, chunks, self._with_next_in_post(batch, chunks, middles) - 1) + 1
        )
        is_spelled_out = marked(torch.cat([middles - 1, middles, middles + 1]), chunks.count())
        return marked(torch.cat(found), chunks.count()) | is_spelled_out, is_spelled_out

    def _short_rarities(self, batch: Batch, chunks: Chunks, lengths: Tensor, costs: Tensor) -> Tensor:
        """Neighbours such as `di sg`."""
        is_rarity = (lengths <= 2) & (lengths > 0) & (costs > self.COMMON_SHORT_COST)
        firsts = self._with_next_in_post(batch, chunks, find(is_rarity & following(is_rarity)))
        is_lower = batch.has_at(at(chunks.core_starts, firsts + 1), chars.LETTER)
        firsts = at(firsts, find(is_lower & batch.has_at(at(chunks.core_starts, firsts), chars.LETTER)))
        return torch.cat([firsts, firsts + 1])

    def _beside_apostrophes(self, batch: Batch, chunks: Chunks, lengths: Tensor) -> Tensor:
        short = find((lengths <= 2) & (lengths > 0))
        starts = at(chunks.core_starts, short)
        is_beside = batch.has_at(starts - 1, chars.APOSTROPHE) | batch.has_at(starts - 2, chars.APOSTROPHE)
        befores = at(short, find(is_beside & ~batch.has_at(starts - 1, chars.BOUNDARY))) - 1
        befores = self._with_next_in_post(batch, chunks, at(befores, find(befores >= 0)))
        return torch.cat([befores, befores + 1])

    def _with_next_in_post(self, batch: Batch, chunks: Chunks, chosen: Tensor) -> Tensor:
        posts = batch.posts_at(at(chunks.starts, chosen))
        return at(chosen, find(posts == batch.posts_at(near(chunks.starts, chosen + 1))))

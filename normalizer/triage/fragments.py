"""Finds familiar chunks that may be parts of one word: `augment ed`, `k i l l`, `don ' t`."""

from typing import Final, NamedTuple

import torch
from torch import Tensor, nn

from normalizer.model import chars, words
from normalizer.model.batch import Batch
from normalizer.model.hashing import look_up
from normalizer.model.lexicon import Lexicon, has_trait
from normalizer.model.tensors import at, find, following, has, is_one_of, nothing
from normalizer.triage.glance import Glance


class Found(NamedTuple):
    """Chunks, by index."""

    parts: Tensor  # they spell a word with their neighbours
    spelled_out: Tensor  # in a row of single characters
    rarities: Tensor  # short, rare, and beside another such: `di sg`


class Fragments(nn.Module):
    # `some thing` gains less than this by joining; `th is` gains more.
    LEAST_GAIN: Final[int] = 85
    # Each further part must add this much.
    FURTHER_GAIN: Final[int] = 50
    # Two chunks that together cost less are both everyday words.
    LEAST_PAIR_COST: Final[int] = 140
    # A chunk of one or two letters that costs more is no everyday word.
    COMMON_SHORT_COST: Final[int] = 98
    MOST_JOINED: Final[int] = 3
    # Longer parts of a word in three or more show up as unfamiliar by themselves.
    LONGEST_MEAN_PART: Final[int] = 3

    def forward(self, batch: Batch, glance: Glance, lexicon: Lexicon) -> Found:
        short = find(glance.lengths <= 2)
        parts = torch.cat([self._joining(batch, glance, lexicon), self._contractions(batch, glance, short)])
        # Neighbours in one post that are both short.
        firsts = at(short, find(short.diff() == 1))
        firsts = at(firsts, find(at(glance.continues_post, firsts + 1)))
        if firsts.size(0) == 0:
            return Found(parts, firsts, firsts)
        pairs = torch.cat([firsts, firsts + 1])
        lengths, starts = at(glance.lengths, pairs), at(glance.chunks.core_starts, pairs)
        is_letter = batch.has_at(starts, chars.LETTER).view(2, -1)

        is_rarity = is_letter & (at(glance.costs, pairs) > self.COMMON_SHORT_COST).view(2, -1)
        rarities = at(firsts, find(is_rarity[0] & is_rarity[1]))

        widths = at(glance.chunks.ends, pairs) - at(glance.chunks.starts, pairs)
        is_single = ((lengths == 1) | (widths == 1)).view(2, -1)
        are_single = is_single[0] & is_single[1]
        letters = is_letter[0].long() + is_letter[1] + following(is_letter[1])
        is_row = are_single & following(are_single) & (following(firsts) == firsts + 1)
        rows = at(firsts, find(is_row & (letters >= 2)))
        return Found(parts, torch.cat([rows, rows + 1, rows + 2]), torch.cat([rarities, rarities + 1]))

    def _contractions(self, batch: Batch, glance: Glance, short: Tensor) -> Tensor:
        """The end of a contraction that has come off, and the chunk before it: `don 't`."""
        clitics = at(short, find(has(at(glance.traits, short), words.CLITIC)))
        if clitics.size(0) == 0:
            return clitics
        starts = at(glance.chunks.core_starts, clitics)
        is_loose = batch.has_at(starts - 1, chars.APOSTROPHE) | batch.has_at(starts - 2, chars.APOSTROPHE)
        clitics = at(clitics, find(is_loose & at(glance.continues_post, clitics)))
        return torch.cat([clitics - 1, clitics])

    def _joining(self, batch: Batch, glance: Glance, lexicon: Lexicon) -> Tensor:
        lengths, costs = glance.lengths, glance.costs
        is_blank = ~lengths.to(torch.bool)
        gaps = following(glance.chunks.core_starts).sub_(glance.chunks.core_ends)
        touches_next = (gaps == 1) & glance.continues_post[1:] & ~(is_blank | following(is_blank))
        firsts = find(touches_next & (costs + following(costs) >= self.LEAST_PAIR_COST))
        hashes, joined_lengths, apart = at(glance.core_hashes, firsts), at(lengths, firsts), at(costs, firsts)
        found = [nothing()]
        for offset in range(1, self.MOST_JOINED):
            lasts = firsts + offset
            hashes = glance.hashes.concatenated(hashes, joined_lengths, at(glance.core_hashes, lasts))
            joined_lengths, apart = joined_lengths + at(lengths, lasts), apart + at(costs, lasts)
            joined = look_up(lexicon.table, hashes)
            gains = apart - at(lexicon.costs, joined)
            gainful = find(gains >= self.LEAST_GAIN + self.FURTHER_GAIN * (offset - 1))
            if gainful.size(0) > 0:
                hits = at(firsts, gainful)
                # A mention or a hashtag ends where it ends.
                is_handle = is_one_of(at(batch.codes, at(glance.chunks.core_starts, hits) - 1), "@#")
                hits = at(hits, find(has_trait(lexicon, at(joined, gainful), words.ESTABLISHED) & ~is_handle))
                for member in range(offset + 1):
                    found.append(hits + member)
            if offset + 1 == self.MOST_JOINED:
                break
            going = find(at(touches_next, lasts) & (joined_lengths <= self.LONGEST_MEAN_PART * (offset + 1)))
            firsts, apart, hashes, joined_lengths = (
                at(firsts, going),
                at(apart, going),
                at(hashes, going),
                at(joined_lengths, going),
            )
        return torch.cat(found)

"""Finds familiar chunks that may be parts of one word: `augment ed`, `k i l l`, `don ' t`."""

from typing import Final, NamedTuple

import torch
from torch import Tensor, nn

from normalizer.model import chars, words
from normalizer.model.batch import Batch
from normalizer.model.hashing import look_up
from normalizer.model.lexicon import Lexicon, cost_of, has_trait
from normalizer.model.tensors import at, find, following, near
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
        starts, lengths = at(glance.chunks.core_starts, short), at(glance.lengths, short)
        posts = at(glance.posts, short)
        precedes_short = (following(short) == short + 1) & (following(posts, -1) == posts)
        is_letter = batch.has_at(starts, chars.LETTER)

        is_rarity = is_letter & (at(glance.costs, short) > self.COMMON_SHORT_COST)
        rarities = at(short, find(is_rarity & following(is_rarity) & precedes_short))

        is_single = (lengths == 1) | (at(glance.chunks.ends, short) - at(glance.chunks.starts, short) == 1)
        opens_pair = is_single & following(is_single) & precedes_short
        letters = is_letter.long() + following(is_letter) + following(following(is_letter))
        rows = at(short, find(opens_pair & following(opens_pair) & (letters >= 2)))

        after_apostrophe = batch.has_at(starts - 1, chars.APOSTROPHE) | batch.has_at(
            starts - 2, chars.APOSTROPHE
        )
        is_clitic = after_apostrophe & has_trait(lexicon, at(glance.words, short), words.CLITIC)
        clitics = at(short, find(is_clitic & (near(glance.posts, short - 1) == posts) & (short > 0)))
        parts = torch.cat([self._joining(batch, glance, lexicon), clitics - 1, clitics])
        return Found(parts, torch.cat([rows, rows + 1, rows + 2]), torch.cat([rarities, rarities + 1]))

    def _joining(self, batch: Batch, glance: Glance, lexicon: Lexicon) -> Tensor:
        chunks, lengths, costs = glance.chunks, glance.lengths, glance.costs
        touches_next = (following(chunks.core_starts) - chunks.core_ends == 1) & (
            lengths * following(lengths) > 0
        )
        touches_next &= glance.posts == following(glance.posts)
        firsts = find(touches_next & (costs + following(costs) >= self.LEAST_PAIR_COST))
        hashes, joined_lengths, apart = at(glance.core_hashes, firsts), at(lengths, firsts), at(costs, firsts)
        found: list[Tensor] = []
        for offset in range(1, self.MOST_JOINED):
            lasts = firsts + offset
            hashes = glance.hashes.concatenated(hashes, joined_lengths, at(glance.core_hashes, lasts))
            joined_lengths, apart = joined_lengths + at(lengths, lasts), apart + at(costs, lasts)
            joined = look_up(lexicon.table, hashes)
            gains = apart - cost_of(lexicon, joined)
            gainful = find(gains >= self.LEAST_GAIN + self.FURTHER_GAIN * (offset - 1))
            hits = at(firsts, at(gainful, find(has_trait(lexicon, at(joined, gainful), words.ESTABLISHED))))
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

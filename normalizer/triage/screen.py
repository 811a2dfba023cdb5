"""The first look, which ends the way of most posts: familiar words, in ordinary case and punctuation.

It only saves time. A post that it lets go is one in which no later stage would find anything, so a
defense that acts on such posts needs a rule here too.
"""

from typing import Final

import torch
from torch import Tensor, nn

from normalizer.model import kinds
from normalizer.model.alphabet import Alphabet
from normalizer.model.hashing import TextHashes, look_up, slot_of
from normalizer.model.lexicon import Trie
from normalizer.model.tensors import at, find, following, int16, marked, near, previous, totals_before
from normalizer.tables import ordinary
from normalizer.tables.hash_tables import table_of
from normalizer.tables.vocabulary import Vocabulary
from normalizer.triage.fragments import Fragments
from normalizer.triage.plain_addresses import PlainAddresses, is_kind
from normalizer.triage.suspects import Suspects


def _before(values: Tensor, post_starts: Tensor, at_start: bool) -> Tensor:
    """By position: the value of the one before it in its post."""
    return previous(values).index_fill_(0, post_starts, at_start)


class Screen(nn.Module):
    # A word's entry is its length and then its cost.
    COST_BITS: Final[int] = 9
    # Small enough to stay in the processor's cache, and large enough that most slots are empty.
    JOINED_SLOTS: Final[int] = 1 << 20

    LEAST_PAIR_COST: Final[int] = Fragments.LEAST_PAIR_COST
    LEAST_GAIN: Final[int] = Fragments.LEAST_GAIN
    FURTHER_GAIN: Final[int] = Fragments.FURTHER_GAIN
    COMMON_SHORT_COST: Final[int] = Fragments.COMMON_SHORT_COST
    LONGEST_TWO_PARTS: Final[int] = 2 * Fragments.LONGEST_MEAN_PART

    def __init__(self, vocabulary: Vocabulary, alphabet: Alphabet) -> None:
        super().__init__()
        self.addresses = PlainAddresses()
        self.kinds = ordinary.character_kinds(alphabet, Suspects.FILLERS)
        hashes, costs, lengths = ordinary.established_words(vocabulary, self.kinds)
        self.joined_costs = ordinary.least_costs(hashes, costs, self.JOINED_SLOTS)
        number_hashes, number_costs, number_lengths = ordinary.numbers(vocabulary, self.kinds)
        self.words = table_of(
            torch.cat([hashes, number_hashes]),
            torch.cat([lengths, number_lengths]) << self.COST_BITS | torch.cat([costs, number_costs]),
        )

    def forward(self, code_points: Tensor, lengths: Tensor, alphabet: Alphabet, trie: Trie) -> Tensor:
        """By post: whether it needs a closer look."""
        offsets = totals_before(lengths)
        post_starts = at(offsets, find(lengths))
        characters = at(self.kinds, code_points)
        addresses = self.addresses(code_points, characters, offsets, alphabet, trie)
        characters.index_fill_(0, addresses, kinds.SPACE | kinds.CLOSER)
        in_word = is_kind(characters, kinds.SYMBOL)
        after_word = _before(in_word, post_starts, False)
        is_misplaced = self._has_odd_case(characters, post_starts)
        is_misplaced |= self._has_odd_mark(characters, in_word, after_word, post_starts)

        # What stands between words adds nothing to a hash. A misplaced character spoils its word's.
        hashes = TextHashes((characters & int16(kinds.SYMBOL)).add_(is_misplaced, alpha=kinds.STRANGE))
        starts = find(in_word & ~after_word)
        word_hashes = hashes.of_parts(starts)
        entries = look_up(self.words, word_hashes).int()
        word_lengths, costs = entries >> self.COST_BITS, self._costs(entries)
        is_single = word_lengths == 1
        is_rarity = (word_lengths <= 2) & (costs > self.COMMON_SHORT_COST)
        is_doubtful = (
            ~entries.to(torch.bool) | is_single & following(is_single) | is_rarity & following(is_rarity)
        )
        is_doubtful.index_fill_(0, self._joining(hashes, word_hashes, word_lengths, costs), True)
        doubtful = at(starts, find(is_doubtful))
        return marked(torch.searchsorted(offsets, doubtful, right=True) - 1, lengths.size(0))

    def _has_odd_case(self, characters: Tensor, post_starts: Tensor) -> Tensor:
        """By position: whether a capital follows a small letter, or a small letter two capitals."""
        is_capital, is_small = is_kind(characters, kinds.CAPITAL), is_kind(characters, kinds.SMALL)
        after_capital = _before(is_capital, post_starts, False)
        after_capitals = after_capital & _before(after_capital, post_starts, False)
        return is_capital & _before(is_small, post_starts, False) | is_small & after_capitals

    def _has_odd_mark(
        self, characters: Tensor, in_word: Tensor, after_word: Tensor, post_starts: Tensor
    ) -> Tensor:
        """By position: whether a mark touches a word without plainly opening or closing it."""
        is_space = is_kind(characters, kinds.SPACE)
        after_space = _before(is_space, post_starts, True)
        is_opener = is_kind(characters, kinds.OPENER)
        after_opener = _before(is_opener & after_space, post_starts, False)
        after_opener |= _before(is_opener & after_opener, post_starts, False)
        opens_oddly = in_word & ~(after_word | after_space | after_opener)
        closes_oddly = after_word & ~(in_word | is_kind(characters, kinds.CLOSER))

        after_two = after_word & _before(after_word, post_starts, False)
        after_three = after_two & _before(after_two, post_starts, False)
        may_open_mask = is_kind(characters, kinds.FILLER) & after_word & ~after_three
        return opens_oddly | closes_oddly | _before(may_open_mask, post_starts, False) & ~is_space

    def _joining(self, hashes: TextHashes, word_hashes: Tensor, lengths: Tensor, costs: Tensor) -> Tensor:
        """The words that `Fragments` might take for the first part of a longer one."""
        firsts = find(costs[:-1] + costs[1:] >= self.LEAST_PAIR_COST)
        seconds, first_lengths = firsts + 1, at(lengths, firsts)
        joined = hashes.concatenated(at(word_hashes, firsts), first_lengths, at(word_hashes, seconds))
        apart, joined_lengths = at(costs, firsts) + at(costs, seconds), first_lengths + at(lengths, seconds)
        pairs = at(firsts, self._within(joined, apart - self.LEAST_GAIN))

        short = find(joined_lengths <= self.LONGEST_TWO_PARTS)
        firsts = at(firsts, short)
        joined = hashes.concatenated(
            at(joined, short), at(joined_lengths, short), near(word_hashes, firsts + 2)
        )
        limits = at(apart, short) + near(costs, firsts + 2) - (self.LEAST_GAIN + self.FURTHER_GAIN)
        return torch.cat([pairs, at(firsts, self._within(joined, limits))])

    def _within(self, hashes: Tensor, limits: Tensor) -> Tensor:
        """The rows whose hash is that of an established word that costs no more than their limit."""
        rows = find(at(self.joined_costs, slot_of(hashes, self.JOINED_SLOTS)) <= limits)
        entries = look_up(self.words, at(hashes, rows))
        return at(rows, find((entries > 0) & (self._costs(entries) <= at(limits, rows))))

    def _costs(self, entries: Tensor) -> Tensor:
        return entries & ((1 << self.COST_BITS) - 1)

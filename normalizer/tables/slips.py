"""The tables of the `typos` defense."""

from typing import NamedTuple

import torch
from torch import Tensor

from normalizer.model import words
from normalizer.model.hashing import HashTable, TextHashes
from normalizer.model.pairs import first_keys
from normalizer.model.parameters import TyposCosts
from normalizer.model.tensors import (
    between,
    expand,
    following,
    last_true,
    near,
    owners,
    previous,
    totals_before,
)
from normalizer.tables.hash_tables import codes_of, table_of
from normalizer.tables.lexicon import spellings_of
from normalizer.tables.vocabulary import Vocabulary

# A typo is corrected to no rarer word.
RAREST_COST = 148
# Of the words that leave the same remainder, only the commonest are tried.
MOST_WORDS = 10


class Remainders(NamedTuple):
    table: HashTable  # from the hash of a word less one letter, or whole, to its group
    first_rows: Tensor  # by group
    # By row.
    words: Tensor
    lost_offsets: Tensor
    lost_letters: Tensor  # 0 for the whole word
    loss_costs: Tensor


def _targets(vocabulary: Vocabulary) -> Tensor:
    """The words that a typo may be corrected to. Word numbers rise with cost, so they are the first ones."""
    count = sum(vocabulary.entries[word].cost <= RAREST_COST for word in vocabulary.writable)
    return torch.arange(count) + words.FIRST_ORDINARY


def anagrams(vocabulary: Vocabulary) -> HashTable:
    """From the sum of a word's letter keys to the commonest word with those letters."""
    targets = _targets(vocabulary)
    spellings, starts = spellings_of(vocabulary)
    keys, order = between(totals_before(first_keys(spellings)), starts[targets], starts[targets + 1]).sort(
        stable=True
    )
    is_first = keys != previous(keys)
    return table_of(keys[is_first], targets[order][is_first])


def remainders(vocabulary: Vocabulary, prices: TyposCosts) -> Remainders:
    targets = _targets(vocabulary)
    spellings, all_starts = spellings_of(vocabulary)
    hashes = TextHashes(codes_of(["'s", *vocabulary.writable])[0])

    lengths = all_starts.diff()[targets]
    word_ids, gaps = targets[owners(lengths + 1)], expand(all_starts[targets], lengths + 1)
    starts, ends = all_starts[word_ids], all_starts[word_ids + 1]
    keys = hashes.concatenated(
        hashes.of(starts, gaps), gaps - starts, hashes.of(torch.minimum(gaps + 1, ends), ends)
    )
    letters = near(spellings, gaps) * (gaps < ends)
    is_double = (letters == previous(letters)) | (letters == following(letters))
    is_vowel = torch.isin(
        letters, torch.tensor([vocabulary.letters.index(vowel) + 1 for vowel in vocabulary.vowels])
    )
    costs = torch.where(
        is_double, prices.lost_double, torch.where(is_vowel, prices.lost_vowel, prices.lost_letter)
    )

    # Word numbers rise with cost, so a stable sort leaves each group's commonest first.
    keys, order = keys.sort(stable=True)
    ranks = torch.arange(len(keys)) - last_true(keys != previous(keys))
    is_kept = ((ranks < MOST_WORDS) | (letters[order] == 0)) & (keys != 0)
    # `dont` reads as well as `don't`.
    is_kept &= letters[order] != len(vocabulary.letters)
    order = order[is_kept]
    group_keys, counts = torch.unique_consecutive(keys[is_kept], return_counts=True)
    return Remainders(
        table=table_of(group_keys, torch.arange(1, len(group_keys) + 1)),
        first_rows=totals_before(torch.cat([counts.new_zeros(1), counts])).int(),
        words=word_ids[order].int(),
        lost_offsets=(gaps - starts)[order].to(torch.int8),
        lost_letters=letters[order].to(torch.int8),
        loss_costs=(costs * (letters > 0))[order].to(torch.int8),
    )


def wrong_key_costs(vocabulary: Vocabulary, prices: TyposCosts) -> Tensor:
    """By the letter that was meant, and the ASCII code that was typed; 128 is any other character."""
    costs = torch.full([len(vocabulary.letters) + 1, 129], prices.not_a_letter)
    costs[:, [ord(letter) for letter in vocabulary.letters if letter.isascii()] + [128]] = prices.other_key
    # The shifted digits share a row with the digits.
    places = {
        key: (max(row, 1), column)
        for row, keys in enumerate(vocabulary.keyboard)
        for column, key in enumerate(keys)
    }
    for number, meant in enumerate(vocabulary.letters, 1):
        for typed, (row, column) in places.items():
            if meant in places and abs(row - places[meant][0]) <= 1 and abs(column - places[meant][1]) <= 1:
                costs[number, min(ord(typed), 128)] = prices.neighbouring_key
            elif meant in vocabulary.vowels and typed in vocabulary.vowels:
                costs[number, min(ord(typed), 128)] = prices.other_vowel
    return costs

"""Compiles a vocabulary into the model's lexicon."""

import torch
from torch import Tensor

from normalizer.model import hash_constants, words
from normalizer.model.lexicon import Lexicon
from normalizer.model.pairs import first_keys, second_keys, slots_and_fingerprints
from normalizer.model.tensors import filled, following, has, marked, owners, previous, sum_by
from normalizer.tables.hash_tables import codes_of, hashes_of, table_of
from normalizer.tables.trie import trie_of
from normalizer.tables.unicode import by_code
from normalizer.tables.vocabulary import UNKNOWN_WORD_COST, Entry, Vocabulary

# What a chunk that is no listed word is taken to cost, until the decoder spells it out.
UNKNOWN_COST = 220
POSSESSIVE_COST = 45
# Numbers keep the company that this word keeps.
NUMBER_STAND_IN = "two"
# The pairs come from other text than the words, so they are trusted a little less than fully.
PAIR_WEIGHT = 0.9
MOST_BACKOFF_COST = 30
PAIR_SLOTS = 1 << 21
# Even if a fingerprint matches it, its cost is too high to be used.
EMPTY_SLOT = 0x7FFFFFFF
MOST_TAIL_COST = 130


def lexicon_of(vocabulary: Vocabulary) -> Lexicon:
    listed = vocabulary.writable + sorted(vocabulary.entries.keys() - set(vocabulary.writable))
    specials = [Entry(UNKNOWN_COST)] * words.POSSESSIVE + [Entry(POSSESSIVE_COST)]
    entries = specials + [vocabulary.entries[word] for word in listed]
    costs = torch.tensor([entry.cost for entry in entries], dtype=torch.int16)
    traits = torch.tensor([entry.traits for entry in entries], dtype=torch.int16)

    spellings, starts = spellings_of(vocabulary)
    writable_count = len(starts) - 1
    trie_starts = starts.clamp(min=int(starts[words.FIRST_ORDINARY]))
    letter_pair_costs, unknown_costs = _spelling_model(spellings, starts, len(vocabulary.letters))
    tail_costs = torch.zeros_like(costs)
    tail_costs[:writable_count] = (unknown_costs - costs[:writable_count]).clamp(0, MOST_TAIL_COST)
    tail_costs[: words.FIRST_ORDINARY] = 0
    pairs, backoff_costs = _pairs(vocabulary, len(entries))
    return Lexicon(
        table=table_of(hashes_of(listed), torch.arange(words.FIRST_ORDINARY, len(entries))),
        costs=costs,
        traits=traits,
        languages=torch.tensor([entry.languages for entry in entries], dtype=torch.int32),
        tail_costs=tail_costs,
        backoff_costs=backoff_costs,
        spelling_starts=starts.int(),
        spellings=spellings.to(torch.int8),
        trie=trie_of(spellings, trie_starts, costs, has(traits, words.SENSITIVE), len(vocabulary.letters)),
        pairs=pairs,
        letter_pair_costs=letter_pair_costs,
    )


def spellings_of(vocabulary: Vocabulary) -> tuple[Tensor, Tensor]:
    """The letter numbers of the writable words end to end, and where each word's start, by word number."""
    codes, starts = codes_of([""] * words.POSSESSIVE + ["'s", *vocabulary.writable])
    numbers = by_code({letter: number for number, letter in enumerate(vocabulary.letters, 1)}, torch.int64)
    return numbers[codes.long()], starts


def _spelling_model(spellings: Tensor, starts: Tensor, letter_count: int) -> tuple[Tensor, Tensor]:
    """The cost of each letter after each other, and what each word would cost as an unknown one."""
    width = letter_count + 1
    is_first = marked(starts[:-1], len(spellings))
    is_last = following(is_first, 1)
    inner, closing = previous(spellings) * ~is_first * width + spellings, spellings * width
    counts = (
        torch.bincount(torch.cat([inner, closing[is_last]]), minlength=width * width).view(width, width) + 1
    )
    table = (-10 * (counts / counts.sum(1, keepdim=True)).log()).round().long()
    letter_costs = table.view(-1)[inner] + table.view(-1)[closing] * is_last
    # A character with no letter at all is as likely as an average one.
    table[0, 0] = int(letter_costs.float().mean())
    return table, UNKNOWN_WORD_COST + sum_by(owners(starts.diff()), letter_costs, len(starts) - 1)


def _pairs(vocabulary: Vocabulary, word_count: int) -> tuple[Tensor, Tensor]:
    source = vocabulary.pairs
    numbers = {word: number for number, word in enumerate(vocabulary.writable, words.FIRST_ORDINARY)}
    word_ids = torch.tensor([numbers.get(word, words.UNKNOWN) for word in source.words])
    own_costs = torch.from_numpy(source.costs)
    backoffs = torch.from_numpy(source.backoff_costs).mul(PAIR_WEIGHT).clamp(0, MOST_BACKOFF_COST)
    firsts, seconds, second_costs = map(
        torch.from_numpy, (source.firsts, source.seconds, source.second_costs)
    )
    adjustments = (second_costs - own_costs[seconds]) * PAIR_WEIGHT

    # The pairs that matter most are frequent, and far below what backing off would say.
    weights = (backoffs[firsts] - adjustments) * torch.exp(-(own_costs[firsts] + second_costs).double() / 10)
    weights *= (word_ids[firsts] > 0) & (word_ids[seconds] > 0)
    kept = weights.argsort(descending=True, stable=True)[: int((weights > 0).sum())]
    first_ids, second_ids = word_ids[firsts[kept]], word_ids[seconds[kept]]
    values = adjustments[kept].round().int() + hash_constants.PAIR_OFFSET

    stand_in = numbers[NUMBER_STAND_IN]
    before, after = second_ids == stand_in, first_ids == stand_in
    first_ids = torch.cat([first_ids[before], filled(second_ids[after], words.NUMBER), first_ids])
    second_ids = torch.cat([filled(values[before], words.NUMBER), second_ids[after], second_ids])
    slots, fingerprints = slots_and_fingerprints(first_keys(first_ids) + second_keys(second_ids), PAIR_SLOTS)
    entries = torch.cat(
        [
            fingerprints | torch.cat([values[before], values[after], values]),
            torch.tensor([EMPTY_SLOT], dtype=torch.int32),
        ]
    )
    winners = torch.full([PAIR_SLOTS], len(slots)).scatter_reduce_(0, slots, torch.arange(len(slots)), "amin")

    backoff_costs = torch.zeros(word_count, dtype=torch.int8)
    backoff_costs[word_ids[word_ids > 0]] = backoffs[word_ids > 0].round().to(torch.int8)
    backoff_costs[words.NUMBER] = backoff_costs[stand_in]
    return entries[winners], backoff_costs

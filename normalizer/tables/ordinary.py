"""The tables of the screen: the kinds of characters, and the words that need no second look."""

import string
from collections.abc import Sequence

import torch
from torch import Tensor

from normalizer.model import chars, kinds, words
from normalizer.model.alphabet import Alphabet
from normalizer.model.hashing import TextHashes, slot_of
from normalizer.model.tensors import between, has, marked, totals_before
from normalizer.tables.hash_tables import codes_of
from normalizer.tables.lexicon import UNKNOWN_COST
from normalizer.tables.vocabulary import Vocabulary

# Larger numbers are rare enough to leave to triage.
NUMBERS = 2100


def character_kinds(alphabet: Alphabet, fillers: str) -> Tensor:
    flags = alphabet.flags
    symbols = alphabet.letters.long()
    symbols[list(string.digits.encode())] = torch.arange(10) + int(symbols.max()) + 1
    is_strange = (symbols == 0) & has(flags, chars.SOLID) | has(flags, chars.TRICK & ~chars.MARKUP)
    # `@$$` is a word without any letter.
    is_strange[ord("@")] = True
    symbols[is_strange] = kinds.STRANGE

    is_mark = symbols == 0
    members = {
        kinds.CAPITAL: has(flags, chars.UPPER) & ~is_mark,
        kinds.SMALL: has(flags, chars.LOWER) & ~is_mark,
        kinds.SPACE: has(flags, chars.SPACE) & is_mark,
        kinds.OPENER: has(flags, chars.OPENER) & is_mark,
        kinds.CLOSER: has(flags, chars.CLOSER | chars.SPACE) & is_mark,
        kinds.FILLER: marked(torch.tensor(list(fillers.encode())), len(flags)),
        kinds.IN_ADDRESS: marked(torch.tensor(list(b"@#:")), len(flags)),
        kinds.ENDS_ADDRESS: is_strange
        | has(flags, chars.ADDRESS_SIGN)
        | is_mark & ~has(flags, chars.OPENER | chars.CLOSER),
    }
    return (symbols + sum(kind * is_member for kind, is_member in members.items())).to(torch.int16)


def established_words(vocabulary: Vocabulary, kinds_by_code: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The hash, cost and length of each established word that the screen can spell."""
    entries = vocabulary.entries
    listed = [
        word
        for word, entry in entries.items()
        if entry.traits & words.ESTABLISHED
        and not word.isdigit()
        and word[0].isalnum()
        and word[-1].isalnum()
    ]
    return _spelled(listed, [entries[word].cost for word in listed], kinds_by_code)


def numbers(vocabulary: Vocabulary, kinds_by_code: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """The same for small numbers."""
    spellings = [str(number) for number in range(NUMBERS)]
    entries = vocabulary.entries
    costs = [entries[number].cost if number in entries else UNKNOWN_COST for number in spellings]
    return _spelled(spellings, costs, kinds_by_code)


def _spelled(texts: Sequence[str], costs: list[int], kinds_by_code: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    codes, offsets = codes_of(texts)
    symbols = kinds_by_code[codes] & kinds.SYMBOL
    starts, ends = offsets[:-1], offsets[1:]
    is_spelled = between(totals_before((symbols == 0) | (symbols == kinds.STRANGE)), starts, ends) == 0
    hashes = TextHashes(symbols).of(starts, ends)
    return hashes[is_spelled], torch.tensor(costs)[is_spelled], (ends - starts)[is_spelled]


def least_costs(hashes: Tensor, costs: Tensor, size: int) -> Tensor:
    """By slot: the cost of the cheapest of the words that fall into it."""
    most = torch.iinfo(torch.uint8).max
    return torch.full([size], most).scatter_reduce_(0, slot_of(hashes, size), costs, "amin").byte()

"""Builds the tables that `normalizer.tensors.hashing` reads."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
import torch
from torch import Tensor

from normalizer.lexicon.lexicon import CodedWords
from normalizer.tensors import hash_constants
from normalizer.tensors.hashing import HashTable, TextHashes, slots_of
from normalizer.tensors.index import Index, slots_and_fingerprints
from normalizer.tensors.phrases import Phrases
from normalizer.tensors.ranges import totals_before
from normalizer.tensors.word_filter import cells_and_bits

# Cuckoo hashing with two choices works up to half full.
SLOTS_PER_KEY = 2.2
MOST_EVICTIONS = 500
ROWS_PER_SLOT = 2
KEYS_PER_CELL = 2
# Selectors and skin tones.
STYLES = re.compile("[\ufe00-\ufe0f\U0001f3fb-\U0001f3ff]")


def codes_of(texts: Sequence[str]) -> tuple[Tensor, Tensor]:
    """The texts' code points end to end, and the offset of each text and of the end."""
    codes = np.frombuffer("".join(texts).encode("utf-32-le"), dtype=np.int32).copy()
    return torch.from_numpy(codes), totals_before(
        torch.tensor([len(text) for text in texts], dtype=torch.int64)
    )


def hashes_of(texts: Sequence[str]) -> Tensor:
    codes, offsets = codes_of(texts)
    return TextHashes(codes).of(offsets[:-1], offsets[1:])


def table_of_words(texts: Sequence[str]) -> HashTable:
    """Maps each text to its position, counted from 1."""
    return table_of(hashes_of(texts), torch.arange(1, len(texts) + 1))


def table_of(keys: Tensor, values: Tensor) -> HashTable:
    """Keys are distinct; values are positive."""
    if len(values) and int(values.max()) >> hash_constants.VALUE_BITS:
        raise ValueError("a value does not fit its slot")
    size = int(len(keys) * SLOTS_PER_KEY) + 1
    while (slots := _place(slots_of(keys, size), size)) is None:
        size += size // 8 + 1
    entries = (keys & hash_constants.WITHOUT_SIGN) ^ values
    return torch.zeros(size, dtype=torch.int64).scatter_(0, slots, entries)


def _place(choices: Tensor, size: int) -> Tensor | None:
    """Each key's slot, of its two choices, or None if they do not all fit."""
    homeless = torch.arange(choices.size(1))
    sides = torch.zeros_like(homeless)
    tenants = torch.full([size], -1)
    for _ in range(MOST_EVICTIONS):
        if not len(homeless):
            return choices[sides, torch.arange(len(sides))]
        wanted = choices[sides[homeless], homeless]
        evicted = torch.unique(tenants[wanted])
        tenants.scatter_reduce_(0, wanted, homeless, "amin", include_self=False)
        homeless = torch.cat([homeless[tenants[wanted] != homeless], evicted[evicted >= 0]])
        sides[homeless] ^= 1
    return None


def index_of(keys: Tensor, values: Tensor) -> Index:
    """A key's values keep their order."""
    size = len(keys) // ROWS_PER_SLOT + 1
    slots, fingerprints = slots_and_fingerprints(keys, size)
    slots, order = slots.sort(stable=True)
    return Index(totals_before(torch.bincount(slots, minlength=size)).int(), (fingerprints + values)[order])


def phrases_of(replacements: Mapping[str, str]) -> Phrases:
    codes, starts = codes_of(["", *replacements.values()])
    return Phrases(table_of_words(list(replacements)), starts, codes)


def coded_words_of(meanings: Mapping[str, str]) -> CodedWords:
    meanings = {STYLES.sub("", alias): f" {meaning} " for alias, meaning in meanings.items()}
    capitals = [ord(letter.upper()[0]) for letter in "".join(meanings.values())]
    most_words = max((len(re.findall(r"[^\W_]+|[^\s'-]", alias)) for alias in meanings), default=0)
    return CodedWords(phrases_of(meanings), torch.tensor(capitals, dtype=torch.int32), most_words)


def filter_of(keys: Tensor) -> Tensor:
    size = len(keys) // KEYS_PER_CELL + 1
    places, bits = cells_and_bits(keys, size)
    cells = np.zeros(size, np.uint32)
    np.bitwise_or.at(
        cells, places.numpy(), ((1 << bits[0]) | (1 << bits[1]) | (1 << bits[2])).numpy().astype(np.uint32)
    )
    return torch.from_numpy(cells.view(np.int32))

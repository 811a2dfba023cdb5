"""The words that emoji stand for, from `data/emoji_meanings.txt`."""

import torch
from torch import Tensor

from normalizer.model.hashing import HashTable
from normalizer.tables.data_files import rows_of
from normalizer.tables.hash_tables import codes_of, hashes_of, table_of


def tables() -> tuple[HashTable, Tensor, Tensor]:
    """From an emoji to its meaning; where each meaning's code points start; the code points."""
    rows = rows_of("emoji_meanings.txt")
    meanings = {sequence: meaning for meaning, row in enumerate(rows, 1) for sequence in row[1:]}
    codes, starts = codes_of(["", *(f" {row[0]} " for row in rows)])
    return table_of(hashes_of(list(meanings)), torch.tensor(list(meanings.values()))), starts, codes

"""The names in markup."""

from html.entities import html5

import torch

from normalizer.tables.hash_tables import hashes_of, table_of, table_of_words
from normalizer.tensors.hashing import HashTable

# Tags that a browser shows without a break between the letters on either side.
INLINE_TAGS = (
    "a abbr b bdi bdo big cite code del em font i ins kbd mark s small span strike strong sub sup tt u "
    "var wbr"
)


def inline_tags() -> HashTable:
    return table_of_words(INLINE_TAGS.split())


def named_entities() -> HashTable:
    """From a name, without `&` and `;`, to its code point."""
    codes = {name[:-1]: ord(value) for name, value in html5.items() if name.endswith(";") and len(value) == 1}
    return table_of(hashes_of(list(codes)), torch.tensor(list(codes.values())))

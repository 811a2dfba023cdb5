"""The names in markup and in addresses."""

from collections import Counter
from html.entities import html5

import torch

from normalizer.lexicon import address_kinds
from normalizer.tables.hash_tables import hashes_of, table_of, table_of_words
from normalizer.tensors.hashing import HashTable

# Tags that a browser shows without a break between the letters on either side.
INLINE_TAGS = (
    "a abbr b bdi bdo big cite code del em font i ins kbd mark s small span strike strong sub sup tt u "
    "var wbr"
)
OTHER_TAGS = "blockquote body br div h1 h2 h3 h4 h5 h6 head hr html img li ol p pre table td th tr ul"
# Only endings that are no word or common word ending: `wel.co.me` is no address.
NAME_ENDINGS = (
    "com org net edu gov info biz io uk eu tv fm xyz html htm php pdf txt csv json xml yaml yml jpg jpeg png "
    "gif svg wav zip gz exe dll apk py js css cpp docx xlsx pptx"
)


def address_parts() -> HashTable:
    parts: Counter[str] = Counter({"www": address_kinds.WEB_PREFIX})
    parts.update(dict.fromkeys(NAME_ENDINGS.split(), address_kinds.ENDING))
    parts.update(dict.fromkeys(f"{INLINE_TAGS} {OTHER_TAGS}".split(), address_kinds.TAG))
    return table_of(hashes_of(list(parts)), torch.tensor(list(parts.values())))


def inline_tags() -> HashTable:
    return table_of_words(INLINE_TAGS.split())


def named_entities() -> HashTable:
    """From a name, without `&` and `;`, to its code point."""
    codes = {name[:-1]: ord(value) for name, value in html5.items() if name.endswith(";") and len(value) == 1}
    return table_of(hashes_of(list(codes)), torch.tensor(list(codes.values())))

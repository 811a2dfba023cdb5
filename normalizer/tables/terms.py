"""The table in which any language's terms are looked up at once."""

import torch

from normalizer.lexicon import words
from normalizer.lexicon.lexicon import Lexicon, first_language_words, has_trait
from normalizer.tables.characters import folding
from normalizer.tables.hash_tables import hashes_of, table_of
from normalizer.tensors.hashing import HashTable
from normalizer.term_lists import LETTERS, every_form

# A shorter term of another language is as often a part of an English word.
SHORTEST_GUARDED = 5


def terms_of(lexicon: Lexicon, term_lists: str) -> HashTable:
    forms = {form.translate(folding()): listed.term == form for form, listed in every_form(term_lists)}
    terms = {form for form, is_listed in forms.items() if is_listed}
    heads = sorted({found[0] for form in forms if (found := LETTERS.match(form))})
    hashes = hashes_of(heads)
    word_ids = first_language_words(lexicon, hashes)
    is_distinct = torch.tensor([head in terms and len(head.encode()) >= SHORTEST_GUARDED for head in heads])
    is_guarded = has_trait(lexicon, word_ids, words.SENSITIVE) | is_distinct & ~has_trait(
        lexicon, word_ids, words.ESTABLISHED
    )
    is_open = ~has_trait(lexicon, word_ids, words.KEPT)
    return table_of(hashes[is_open], torch.where(is_guarded, words.GUARDED_TERM, words.OPENS_TERM)[is_open])

"""The tables of the `sound_alikes` defense."""

from functools import cache

import torch
from torch import Tensor

from normalizer.model import words
from normalizer.model.index import Index
from normalizer.model.sounds import sound_keys
from normalizer.model.tensors import expand, find, has, near
from normalizer.tables.hash_tables import codes_of, hashes_of, index_of
from normalizer.tables.materials import WordList
from normalizer.tables.slips import is_vowel, ranks_within

# So many words of the first language, and of each other, can be read by sound.
TARGETS = (20_000, 8_000)
MOST_WORDS = 8
RARE_COST = 150


@cache
def tables(listed: WordList) -> tuple[Tensor, Tensor, Index]:
    vowels, sounds = is_vowel(listed), _sounds(listed)
    targets = listed.commonest(*TARGETS)
    lengths = listed.starts.diff()[targets]
    letters = listed.spellings[expand(listed.starts[targets], lengths)]
    by_sound, by_consonants, _ = sound_keys(sounds, vowels, letters, lengths, listed.word_languages[targets])
    keys, word_ids = torch.cat([by_sound, by_consonants]), targets.repeat(2)
    order, ranks = ranks_within(keys)
    kept = order[ranks < MOST_WORDS]
    return sounds, vowels, index_of(keys[kept], word_ids[kept])


def disguised_terms(listed: WordList) -> Tensor:
    """The rare, unvouched words that are a term by sound, without its vowels or backwards: `stoopid`.

    A frequency list counts disguises too, and they must not pass for good words.
    """
    traits, is_first = listed.traits, listed.word_languages == 0
    terms = find(has(traits, words.SENSITIVE) & is_first)
    is_unvouched = has(traits, words.NAMELIKE) & ~has(traits, words.SENSITIVE | words.KEPT | words.NAME)
    rare = find(is_first & (listed.costs > RARE_COST) & is_unvouched)

    def keys(word_ids: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        codes, starts = codes_of([listed.texts[word] for word in word_ids.tolist()])
        letters = near(listed.numbers, codes).clamp(min=1)
        return sound_keys(
            _sounds(listed), is_vowel(listed), letters, starts.diff(), torch.zeros_like(word_ids)
        )

    by_sound, by_consonants, has_vowels = keys(rare)
    is_alike = torch.isin(torch.where(has_vowels, by_sound, by_consonants), torch.cat(keys(terms)[:2]))
    is_alike |= torch.isin(
        listed.keys[rare], hashes_of([listed.texts[term][::-1] for term in terms.tolist()])
    )
    return rare[is_alike]


def _sounds(listed: WordList) -> Tensor:
    """[language, letter, next letter]: the letter that it sounds like. All vowels sound like the first."""
    width = len(listed.letters) + 1
    sounds = torch.arange(width).view(1, -1, 1).repeat(len(listed.languages), 1, width)
    for table, language, vowels in zip(sounds, listed.languages, is_vowel(listed), strict=True):
        table[vowels] = listed.number(language.vowels[0])
        rules = [
            (form, listed.number(sound)) for sound, forms in language.sounds.items() for form in forms.split()
        ]
        rules += [(form, 0) for form in language.silent.split()]
        for form, sound in sorted(rules, key=lambda rule: len(rule[0])):
            before = slice(None) if len(form) == 1 else 0 if form[1] == "$" else listed.number(form[1])
            table[listed.number(form[0]), before] = sound
    return sounds.to(torch.uint8)

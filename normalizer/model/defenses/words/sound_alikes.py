"""Spelling by sound or without vowels: `stpd` reads `stupid`.

Innocent words that sound the same compete with a term, and a near tie leaves the text alone.
Left alone: listed words.
"""

from typing import Final

import torch

from normalizer.model.decoder.proposers import GuessDefense
from normalizer.model.decoder.readings import Candidates, no_candidates
from normalizer.model.decoder.spans import Spans
from normalizer.model.lexicon import guess_kinds, words
from normalizer.model.lexicon.lexicon import guesses, has_trait, spelling_lengths, unfavoured_cost
from normalizer.model.lexicon.sounds import sound_keys
from normalizer.model.schema import doubts
from normalizer.model.tensors.ranges import at, expand, filled, find, sum_over
from normalizer.model.text import chars


class SoundAlikes(GuessDefense):
    disguise = doubts.IN_PLACE

    SAME_SOUND: Final[int] = 115
    NO_VOWELS: Final[int] = 40
    # For each letter more or fewer than was typed.
    OTHER_LENGTH: Final[int] = 8
    SHORTEST_WORD: Final[int] = 3
    LONGEST_WORD: Final[int] = 18

    def forward(self, spans: Spans) -> Candidates:
        lexicon, starts, ends = spans.lexicon, spans.piece_starts, spans.piece_ends
        is_letter = spans.text.has(chars.PLAIN) & ~spans.opens_hump
        lengths = sum_over(is_letter, starts, ends)
        is_strange = ~has_trait(lexicon, spans.piece_words, words.ESTABLISHED) & (lengths == ends - starts)
        pieces = find(is_strange & (lengths >= self.SHORTEST_WORD) & (lengths <= self.LONGEST_WORD))
        if pieces.size(0) == 0:
            return no_candidates()
        starts, lengths = at(starts, pieces), at(lengths, pieces)
        letters, languages = at(spans.letters, expand(starts, lengths)), at(spans.languages, starts)
        by_sound, by_consonants, has_vowels = sound_keys(
            lexicon.scripts.sounds, lexicon.scripts.is_vowel, letters, lengths, languages
        )
        rows, word_ids = guesses(
            spans.lexicon.indexes,
            guess_kinds.SOUND,
            torch.where(has_vowels, by_sound, by_consonants),
            languages,
        )

        starts, lengths = at(starts, rows), at(lengths, rows)
        extra = (spelling_lengths(lexicon, word_ids) - lengths).abs()
        prices = torch.where(at(has_vowels, rows), self.SAME_SOUND, self.NO_VOWELS)
        prices += self.OTHER_LENGTH * extra + unfavoured_cost(lexicon, word_ids)
        return Candidates(starts, starts + lengths, word_ids, prices, filled(starts, self.bit))

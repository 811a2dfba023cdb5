"""Spelling by sound or without vowels: `stpd` reads `stupid`.

Innocent words that sound the same compete with a term, and a near tie leaves the text alone.
Left alone: listed words.
"""

import torch

from normalizer.decoder.readings import Candidates, no_candidates
from normalizer.decoder.spans import Spans
from normalizer.defenses.base import GuessDefense
from normalizer.lexicon import guess_kinds, words
from normalizer.lexicon.lexicon import guesses, has_trait, unfavoured_cost
from normalizer.lexicon.sounds import sound_keys
from normalizer.model.parameters import SoundAlikesCosts
from normalizer.model.tables import Tables
from normalizer.tensors.ranges import at, between, expand, filled, find, totals_before, windows
from normalizer.text import chars


class SoundAlikes(GuessDefense):
    is_spelling = True
    kin = "typos"

    costs: SoundAlikesCosts

    def __init__(self, tables: Tables) -> None:
        super().__init__("sound_alikes")
        self.costs = tables.costs.sound_alikes

    def forward(self, spans: Spans) -> Candidates:
        lexicon, starts, ends = spans.lexicon, spans.piece_starts, spans.piece_ends
        is_letter = spans.text.has(chars.PLAIN) & ~spans.opens_hump
        lengths = between(totals_before(is_letter), starts, ends)
        is_strange = ~has_trait(lexicon, spans.piece_words, words.ESTABLISHED) & (lengths == ends - starts)
        pieces = find(
            is_strange & (lengths >= self.costs.shortest_word) & (lengths <= self.costs.longest_word)
        )
        if pieces.size(0) == 0:
            return no_candidates()
        starts, lengths = at(starts, pieces), at(lengths, pieces)
        letters, languages = at(spans.letters, expand(starts, lengths)), at(spans.languages, starts)
        by_sound, by_consonants, has_vowels = sound_keys(
            lexicon.scripts.sounds, lexicon.scripts.is_vowel, letters, lengths, languages
        )
        rows, word_ids = guesses(
            spans.shelves, guess_kinds.SOUND, torch.where(has_vowels, by_sound, by_consonants), languages
        )

        starts, lengths, firsts = at(starts, rows), at(lengths, rows), at(lexicon.spelling_starts, word_ids)
        extra = (at(lexicon.spelling_starts, word_ids + 1) - firsts - lengths).abs()
        # Of the words that sound alike, one that starts like the typed one is likelier.
        unlike = (windows(spans.letters, starts, 3) != windows(lexicon.spellings, firsts, 3)).sum(1)
        prices = torch.where(
            at(has_vowels, rows),
            self.costs.same_sound + self.costs.other_letter * (unlike + extra),
            self.costs.no_vowels + self.costs.lost_vowel * extra,
        )
        return Candidates(
            starts,
            starts + lengths,
            word_ids,
            prices + unfavoured_cost(lexicon, word_ids),
            filled(starts, self.bit),
        )

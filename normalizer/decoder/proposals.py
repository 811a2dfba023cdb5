"""Asks every word-level defense what the spans may say, and turns the answers into candidate words."""

from typing import Final

import torch
from torch import Tensor, nn

from normalizer.catalog import mask_of
from normalizer.decoder import costs
from normalizer.decoder.as_typed import AsTyped
from normalizer.decoder.crowding import within_budget
from normalizer.decoder.honest_forms import HonestForms
from normalizer.decoder.readings import (
    Candidates,
    Skips,
    concatenate,
    concatenate_candidates,
    letter_readings,
    no_readings,
    select_candidates,
)
from normalizer.decoder.respelling import Respelling
from normalizer.decoder.skipping import Skipping
from normalizer.decoder.spans import Spans
from normalizer.decoder.walk import Walk
from normalizer.defenses.accents import Accents
from normalizer.defenses.base import WordDefense
from normalizer.defenses.censorship import Censorship
from normalizer.defenses.homoglyphs import Homoglyphs
from normalizer.defenses.leetspeak import Leetspeak
from normalizer.defenses.merged_words import MergedWords
from normalizer.defenses.repeats import Repeats
from normalizer.defenses.separators import Separators
from normalizer.defenses.split_words import SplitWords
from normalizer.defenses.typos import Typos
from normalizer.model import chars, words
from normalizer.model.lexicon import has_trait
from normalizer.model.tensors import at, find, has, holds_anywhere, previous
from normalizer.tables.vocabulary import Vocabulary


class Proposals(nn.Module):
    # A word that was masked is far more likely one that people mask.
    MASKED_BUT_NOT_TABOO: Final[int] = 35
    # Edges grow with the square of the words at a position, so a span has only so many places for words.
    WORDS_PER_CHARACTER: Final[int] = 2
    SPARE_WORDS: Final[int] = 150
    WORTH_OF_A_CHARACTER: Final[int] = 20

    def __init__(self, vocabulary: Vocabulary, extra_readings: list[tuple[str, str]]) -> None:
        super().__init__()
        letters = vocabulary.letters
        self.letter_defenses = nn.ModuleList(
            [
                Homoglyphs(letters),
                Accents(letters),
                Leetspeak(letters, extra_readings),
                Censorship(),
                Repeats(),
            ]
        )
        self.skip_defenses = nn.ModuleList([Separators(), SplitWords()])
        self.merged_words = MergedWords()
        self.typos = Typos(vocabulary)
        self.censorship = mask_of(["censorship"])
        self.walk = Walk()
        self.respelling = Respelling()
        self.as_typed = AsTyped()
        self.honest_forms = HonestForms()

    def doubts(self) -> dict[int, int]:
        return {module.bit: module.doubt for module in self.modules() if isinstance(module, WordDefense)}

    def forward(self, spans: Spans, enabled: int) -> tuple[Candidates, Tensor]:
        """The candidates, and by position the letter that those with no word read there."""
        text = spans.text
        plain = find(spans.letters)
        as_typed = letter_readings(plain, plain + 1, at(spans.letters, plain), torch.zeros_like(plain), 0)
        readings = [no_readings()]
        for letter_defense in self.letter_defenses:
            if enabled & letter_defense.bit != 0:  # type: ignore[operator]
                readings.append(letter_defense(spans))
        disguises = concatenate(readings)
        skips: list[Skips] = []
        for skip_defense in self.skip_defenses:
            if enabled & skip_defense.bit != 0:  # type: ignore[operator]
                skips.append(skip_defense(spans))
        skipping = Skipping(skips, text, spans.gap_starts)

        is_letter = text.has(chars.LETTER | chars.MARK)
        is_inside_word = is_letter & previous(is_letter)
        may_part = ~is_inside_word
        if enabled & self.merged_words.bit != 0:
            may_part |= self.merged_words(spans)
        found = self.walk(spans, concatenate([as_typed, disguises]), skipping, may_part)
        first_choices, respelled = self.respelling(spans, disguises)
        candidates = [
            self._plausible(spans, found, may_part, is_inside_word),
            self.as_typed(spans, skipping, enabled),
            self.honest_forms(spans),
            respelled,
        ]
        if enabled & self.typos.bit != 0:
            candidates.append(self.typos(spans))

        proposed = concatenate_candidates(candidates)
        if not holds_anywhere(spans.is_foreign):
            return proposed, first_choices
        # In another language only sensitive terms are repaired.
        is_foreign = at(spans.is_foreign, at(spans.passages, proposed.starts)) & (proposed.defenses != 0)
        allowed = find(~is_foreign | has_trait(spans.lexicon, proposed.words, words.SENSITIVE))
        return select_candidates(proposed, allowed), first_choices

    def _plausible(
        self, spans: Spans, found: Candidates, may_part: Tensor, is_inside_word: Tensor
    ) -> Candidates:
        starts, ends, word_ids, prices, defenses = found
        traits = at(spans.lexicon.traits, word_ids)
        is_blind_cut = is_inside_word & ~spans.opens_hump
        is_cut_out = at(is_blind_cut, starts) | at(is_blind_cut, ends)
        is_plausible = at(may_part, ends) & (has(traits, words.STANDALONE) | ~is_cut_out)
        is_plausible &= has(traits, words.SENSITIVE) | (defenses < costs.TERMS_ONLY)
        prices = prices + self.MASKED_BUT_NOT_TABOO * (
            has(defenses, self.censorship) & ~has(traits, words.TABOO)
        )
        rows = find(is_plausible)
        # Of the words that start together, those that explain the most text for their cost are kept.
        budgets = self.WORDS_PER_CHARACTER * spans.text.lengths() + self.SPARE_WORDS
        merits = prices - self.WORTH_OF_A_CHARACTER * (ends - starts)
        if rows.size(0) > self.SPARE_WORDS:
            placed = within_budget(spans, at(starts, rows), at(merits, rows), budgets)
            if placed is not None:
                rows = at(rows, placed)
        return select_candidates(
            Candidates(starts, ends, word_ids, prices, defenses & (costs.TERMS_ONLY - 1)), rows
        )

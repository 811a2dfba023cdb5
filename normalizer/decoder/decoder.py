"""The word stage. Defenses only propose; the cheapest reading wins, and the text as typed always competes."""

from typing import Final

import torch
from torch import Tensor, nn

from normalizer.decoder import costs
from normalizer.decoder.as_typed import AsTyped
from normalizer.decoder.leftovers import Leftovers
from normalizer.decoder.readings import (
    Candidates,
    Skips,
    concatenate,
    concatenate_candidates,
    letter_readings,
    select_candidates,
)
from normalizer.decoder.search import Search
from normalizer.decoder.skipping import Skipping
from normalizer.decoder.spans import Spans
from normalizer.decoder.walk import Walk
from normalizer.decoder.writing import Replacements, Writing
from normalizer.defenses.accents import Accents
from normalizer.defenses.censorship import Censorship
from normalizer.defenses.homoglyphs import Homoglyphs
from normalizer.defenses.leetspeak import Leetspeak
from normalizer.defenses.merged_words import MergedWords
from normalizer.defenses.repeats import Repeats
from normalizer.defenses.separators import Separators
from normalizer.defenses.split_words import SplitWords
from normalizer.defenses.typos import Typos
from normalizer.model import chars, words
from normalizer.model.batch import Batch
from normalizer.model.lexicon import has_trait
from normalizer.model.tensors import at, expand, find, has, previous, totals_before
from normalizer.tables.vocabulary import Vocabulary


class Decoder(nn.Module):
    # A word that was masked is far more likely one that people mask.
    MASKED_BUT_NOT_TABOO: Final[int] = 30

    def __init__(self, vocabulary: Vocabulary, extra_readings: list[tuple[str, str]]) -> None:
        super().__init__()
        letters = vocabulary.letters
        letter_defenses = [
            Homoglyphs(letters),
            Accents(letters),
            Leetspeak(letters, extra_readings),
            Censorship(),
            Repeats(),
        ]
        skip_defenses = [Separators(), SplitWords()]
        self.letter_defenses = nn.ModuleList(letter_defenses)
        self.skip_defenses = nn.ModuleList(skip_defenses)
        self.merged_words = MergedWords()
        self.typos = Typos(vocabulary)
        self.censorship_bit = letter_defenses[3].bit

        self.walk = Walk()
        self.as_typed = AsTyped()
        defenses = [*letter_defenses, *skip_defenses, self.merged_words, self.typos]
        self.search = Search({defense.bit: defense.doubt for defense in defenses}, MergedWords.COST)
        self.writing = Writing()
        self.leftovers = Leftovers()

    def forward(self, batch: Batch, spans: Spans, enabled: int) -> None:
        path = self.search(spans, self._candidates(spans, enabled), enabled)
        first, second = self.writing(spans, path), self.leftovers(spans, path)
        self._apply(batch, spans, first, second)

    def _candidates(self, spans: Spans, enabled: int) -> Candidates:
        text = spans.text
        plain = find(spans.letters)
        readings = [letter_readings(plain, plain + 1, at(spans.letters, plain), torch.zeros_like(plain), 0)]
        for letter_defense in self.letter_defenses:
            if enabled & letter_defense.bit != 0:
                readings.append(letter_defense(spans))
        skips: list[Skips] = []
        for skip_defense in self.skip_defenses:
            if enabled & skip_defense.bit != 0:
                skips.append(skip_defense(spans))
        skipping = Skipping(skips, text.size())

        is_letter = text.has(chars.LETTER | chars.MARK)
        is_inside_word = is_letter & previous(is_letter)
        may_part = ~is_inside_word
        if enabled & self.merged_words.bit != 0:
            may_part |= self.merged_words(spans)
        found = self.walk(concatenate(readings), skipping, may_part, spans.lexicon)
        candidates = [
            self._plausible(spans, found, may_part, is_inside_word),
            self.as_typed(spans, skipping, enabled),
        ]
        candidates.append(self._possessives(spans, skipping))
        if enabled & self.typos.bit != 0:
            candidates.append(self.typos(spans))

        proposed = concatenate_candidates(candidates)
        # In another language only sensitive terms are repaired.
        is_foreign = at(spans.is_foreign, at(spans.passages, proposed.starts)) & (proposed.defenses != 0)
        return select_candidates(
            proposed, find(~is_foreign | has_trait(spans.lexicon, proposed.words, words.SENSITIVE))
        )

    def _plausible(
        self, spans: Spans, found: Candidates, may_part: Tensor, is_inside_word: Tensor
    ) -> Candidates:
        starts, ends, word_ids, prices, defenses = found
        traits = at(spans.lexicon.traits, word_ids)
        is_cut_out = at(is_inside_word, starts) | at(is_inside_word, ends)
        is_plausible = at(may_part, ends) & (has(traits, words.STANDALONE) | ~is_cut_out)
        is_plausible &= has(traits, words.SENSITIVE) | ~has(defenses, costs.TERMS_ONLY)
        prices = prices + self.MASKED_BUT_NOT_TABOO * (
            has(defenses, self.censorship_bit) & ~has(traits, words.TABOO)
        )
        return select_candidates(
            Candidates(starts, ends, word_ids, prices, defenses & (costs.TERMS_ONLY - 1)), find(is_plausible)
        )

    def _possessives(self, spans: Spans, skipping: Skipping) -> Candidates:
        """An `'s` may follow any word, with or without separators around its apostrophe."""
        starts, ends = spans.piece_starts, spans.piece_ends
        gap_starts = previous(ends)
        apostrophes = totals_before(spans.text.has(chars.APOSTROPHE))
        is_possessive = (ends - starts == 1) & (at(spans.folded, starts) == ord("s"))
        is_possessive &= at(apostrophes, starts) > at(apostrophes, gap_starts)
        is_intact = (starts - gap_starts == 1) & (gap_starts > 0)
        chosen = find(is_possessive & (is_intact | (at(skipping.reach, gap_starts) >= starts)))
        gap_starts, starts, is_broken = at(gap_starts, chosen), at(starts, chosen), ~at(is_intact, chosen)
        word_ids = torch.full_like(starts, words.POSSESSIVE)
        prices = at(spans.lexicon.costs, word_ids) + skipping.cost(gap_starts, starts) * is_broken
        return Candidates(
            gap_starts, starts + 1, word_ids, prices, skipping.defenses_in(gap_starts, starts) * is_broken
        )

    def _apply(self, batch: Batch, spans: Spans, first: Replacements, second: Replacements) -> None:
        starts, order = torch.cat([first.starts, second.starts]).sort()
        lengths = torch.cat([first.lengths, second.lengths])
        codes = at(
            torch.cat([first.codes, second.codes]),
            expand(at(totals_before(lengths), order), at(lengths, order)),
        )
        ends = at(torch.cat([first.ends, second.ends]), order)
        defenses = at(torch.cat([first.defenses, second.defenses]), order)
        origins = spans.text.origins
        batch.replace(at(origins, starts), at(origins, ends - 1) + 1, codes, at(lengths, order), defenses)

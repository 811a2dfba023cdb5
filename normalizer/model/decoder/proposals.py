"""Asks every word-level defense what the spans may say, and turns the answers into candidate words."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from normalizer.model.decoder.as_typed import AsTyped
from normalizer.model.decoder.budget import Budget, cheapest_few
from normalizer.model.decoder.proposers import (
    CutDefense,
    GuessDefense,
    SkipDefense,
    WordDefense,
    bits_of,
    of_kind,
)
from normalizer.model.decoder.readings import (
    Candidates,
    Readings,
    Skips,
    concatenate,
    concatenate_candidates,
    letter_readings,
    no_readings,
    select_candidates,
    select_readings,
)
from normalizer.model.decoder.respelling import respelled
from normalizer.model.decoder.skipping import Skipping
from normalizer.model.decoder.spans import Spans
from normalizer.model.decoder.walk import walk
from normalizer.model.lexicon import costs, words
from normalizer.model.schema import parameters
from normalizer.model.tensors.ranges import at, between, find, has, members, previous, totals_before
from normalizer.model.text import chars


class Proposals(nn.Module):
    def __init__(self, defenses: Sequence[WordDefense]) -> None:
        super().__init__()
        self.skip_defenses = nn.ModuleList(of_kind(defenses, SkipDefense))
        self.cut_defenses = nn.ModuleList(of_kind(defenses, CutDefense))
        self.guess_defenses = nn.ModuleList(of_kind(defenses, GuessDefense))
        self.letter_defenses = nn.ModuleList(
            defense
            for defense in defenses
            if not isinstance(defense, SkipDefense | CutDefense | GuessDefense)
        )
        self.masks = bits_of(defense for defense in defenses if defense.hides_taboo)
        self.as_typed = AsTyped(defenses)

    def forward(self, spans: Spans, enabled: int) -> tuple[Candidates, Tensor, Tensor]:
        """The candidates; by position, the letter that those with no word read there; and the tokens
        that the budget left unread.
        """
        text = spans.text
        plain = find(spans.letters)
        as_typed = letter_readings(plain, plain + 1, at(spans.letters, plain), torch.zeros_like(plain), 0)
        readings = [no_readings()]
        for letter_defense in self.letter_defenses:
            if enabled & letter_defense.bit != 0:  # type: ignore[operator]
                readings.append(letter_defense(spans))
        disguises = self._in_language(spans, concatenate(readings))
        skips: list[Skips] = []
        for skip_defense in self.skip_defenses:
            if enabled & skip_defense.bit != 0:  # type: ignore[operator]
                skips.append(skip_defense(spans))
        skipping = Skipping(skips, text, spans.gap_starts, spans.gap_ends)

        is_letter = text.has(chars.LETTER | chars.MARK)
        is_inside_word = is_letter & previous(is_letter)
        may_part = ~is_inside_word
        for cut_defense in self.cut_defenses:
            if enabled & cut_defense.bit != 0:  # type: ignore[operator]
                may_part |= cut_defense(spans)
        letters = concatenate([as_typed, disguises])
        budget = Budget(spans, parameters.STEPS_PER_PASSAGE, parameters.STEPS_PER_CHARACTER)
        walks = [walk(spans, index, letters, skipping, may_part, budget) for index in spans.lexicon.indexes]
        found = walks[0] if len(walks) == 1 else concatenate_candidates(walks)
        first_choices, unlisted = respelled(spans, disguises)
        candidates = [
            self._plausible(spans, found, is_inside_word),
            self.as_typed(spans, skipping, enabled),
            unlisted,
        ]
        for guess_defense in self.guess_defenses:
            if enabled & guess_defense.bit != 0:  # type: ignore[operator]
                candidates.append(guess_defense(spans))
        affordable = self._affordable(spans, concatenate_candidates(candidates), budget)
        return affordable, first_choices, find(budget.is_spent)

    def _affordable(self, spans: Spans, candidates: Candidates, budget: Budget) -> Candidates:
        """Each pays for its edges to those that may follow it. The text as typed always stays."""
        starts_before = totals_before(torch.bincount(candidates.starts, minlength=spans.text.size()))
        edges = between(starts_before, candidates.ends, at(spans.gap_ends, candidates.ends) + 1)
        rows = budget.affordable(candidates.starts, edges + 1)
        if rows is None:
            return candidates
        return select_candidates(candidates, find((candidates.defenses == 0).index_fill_(0, rows, True)))

    def _in_language(self, spans: Spans, readings: Readings) -> Readings:
        """Each reading for every letter of its span's language that it may be: `3` for `e` and for `é`."""
        scripts = spans.lexicon.scripts
        rows, variants = members(
            scripts.first_variants, at(spans.letter_rows, readings.starts) + readings.letters
        )
        starts, ends, _letters, prices, defenses = select_readings(readings, rows)
        prices += parameters.HIDDEN_ACCENT * at(scripts.is_accented_variant, variants)
        return Readings(starts, ends, at(scripts.variants, variants), prices, defenses)

    def _plausible(self, spans: Spans, found: Candidates, is_inside_word: Tensor) -> Candidates:
        starts, ends, word_ids, prices, defenses = found
        traits = at(spans.lexicon.traits, word_ids)
        is_blind_cut = is_inside_word & ~spans.opens_hump
        is_cut_out = at(is_blind_cut, starts) | at(is_blind_cut, ends)
        is_plausible = has(traits, words.STANDALONE) | ~is_cut_out
        is_plausible &= has(traits, words.SENSITIVE) | (defenses < costs.TERMS_ONLY)
        is_not_taboo = has(defenses, self.masks) & ~has(traits, words.TABOO)
        prices = prices.add(is_not_taboo, alpha=parameters.MASKED_BUT_NOT_TABOO)
        rows = find(is_plausible)
        # Of the words that start together, those that explain the most text for their cost are kept.
        budgets = parameters.WORDS_PER_CHARACTER * spans.text.lengths() + parameters.SPARE_WORDS
        if rows.size(0) > parameters.SPARE_WORDS:
            merits = prices.sub(ends - starts, alpha=parameters.WORTH_OF_A_CHARACTER)
            placed = cheapest_few(spans, at(starts, rows), at(merits, rows), budgets)
            if placed is not None:
                rows = at(rows, placed)
        return select_candidates(
            Candidates(starts, ends, word_ids, prices, defenses & (costs.TERMS_ONLY - 1)), rows
        )

"""Asks every word-level defense what the spans may say, and turns the answers into candidate words."""

from collections.abc import Sequence
from typing import Final

import torch
from torch import Tensor, nn

from normalizer.decoder.as_typed import AsTyped
from normalizer.decoder.crowding import within_budget
from normalizer.decoder.proposers import (
    CutDefense,
    GuessDefense,
    SkipDefense,
    WordDefense,
    bits_of,
    of_kind,
)
from normalizer.decoder.readings import (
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
from normalizer.decoder.respelling import Respelling
from normalizer.decoder.skipping import Skipping
from normalizer.decoder.spans import Spans
from normalizer.decoder.walk import Walk
from normalizer.lexicon import costs, words
from normalizer.lexicon.lexicon import first_language_words, has_trait
from normalizer.model.parameters import Parameters, ProposalsCosts, SkippingCosts
from normalizer.tensors.ranges import (
    at,
    between,
    expand,
    find,
    has,
    is_one_of,
    marked,
    members,
    previous,
    totals_before,
)
from normalizer.text import chars


class Proposals(nn.Module):
    LONGEST_FRAGMENT: Final[int] = 3

    costs: ProposalsCosts
    skipping_costs: SkippingCosts

    def __init__(self, parameters: Parameters, defenses: Sequence[WordDefense]) -> None:
        super().__init__()
        self.costs = parameters.proposals
        self.skip_defenses = nn.ModuleList(of_kind(defenses, SkipDefense))
        self.cut_defenses = nn.ModuleList(of_kind(defenses, CutDefense))
        self.guess_defenses = nn.ModuleList(of_kind(defenses, GuessDefense))
        self.letter_defenses = nn.ModuleList(
            defense
            for defense in defenses
            if not isinstance(defense, SkipDefense | CutDefense | GuessDefense)
        )
        self.masks = bits_of(defense for defense in defenses if defense.hides_taboo)
        self.skipping_costs = parameters.skipping
        self.walk = Walk(parameters)
        self.respelling = Respelling(parameters)
        self.as_typed = AsTyped(parameters, defenses)

    def forward(self, spans: Spans, enabled: int) -> tuple[Candidates, Tensor]:
        """The candidates, and by position the letter that those with no word read there."""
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
        skipping = Skipping(skips, text, spans.gap_starts, spans.gap_ends, self.skipping_costs)

        is_letter = text.has(chars.LETTER | chars.MARK)
        is_inside_word = is_letter & previous(is_letter)
        may_part = ~is_inside_word
        for cut_defense in self.cut_defenses:
            if enabled & cut_defense.bit != 0:  # type: ignore[operator]
                may_part |= cut_defense(spans)
        letters = concatenate([as_typed, disguises])
        found = concatenate_candidates(
            [self.walk(spans, shelf, letters, skipping, may_part) for shelf in spans.shelves]
        )
        first_choices, respelled = self.respelling(spans, disguises)
        candidates = [
            self._plausible(spans, found, may_part, is_inside_word),
            self.as_typed(spans, skipping, enabled),
            respelled,
        ]
        for guess_defense in self.guess_defenses:
            if enabled & guess_defense.bit != 0:  # type: ignore[operator]
                candidates.append(guess_defense(spans))

        return self._keeping_terms(spans, concatenate_candidates(candidates)), first_choices

    def _in_language(self, spans: Spans, readings: Readings) -> Readings:
        """Each reading for every letter of its span's language that it may be: `3` for `e` and for `é`."""
        scripts = spans.lexicon.scripts
        rows, variants = members(
            scripts.first_variants, at(spans.letter_rows, readings.starts) + readings.letters
        )
        starts, ends, _letters, prices, defenses = select_readings(readings, rows)
        prices += self.costs.hidden_accent * at(scripts.is_accented_variant, variants)
        return Readings(starts, ends, at(scripts.variants, variants), prices, defenses)

    def _keeping_terms(self, spans: Spans, proposed: Candidates) -> Candidates:
        """A term that stands there plainly is never read away, unless into a longer one: `die t` stays."""
        text, lexicon = spans.text, spans.lexicon
        in_first_language = first_language_words(lexicon, spans.piece_hashes)
        traits = at(lexicon.traits, spans.piece_words) | at(lexicon.traits, in_first_language)
        terms = find(has(traits, words.SENSITIVE))
        if terms.size(0) == 0:
            return proposed
        starts, ends = at(spans.piece_starts, terms), at(spans.piece_ends, terms)
        is_apart = text.has_at(starts - 1, chars.SPACE | chars.OPENER | chars.CLOSER)
        # The `&` before a word may be a colour code, but must not eat a term's first letter.
        is_apart |= (text.codes_at(starts - 1) == ord("&")) & ~text.has_at(
            text.stepped(starts, -2), chars.SOLID
        )
        is_apart &= text.has_at(ends, chars.SPACE | chars.CLOSER) & ~text.has_at(ends, chars.APOSTROPHE)
        before, after = text.stepped(starts, -2), text.stepped(ends, 1)
        is_spoiler = (text.codes_at(starts - 1) == ord("|")) & (at(text.codes, before) == ord("|"))
        is_apart |= is_spoiler & (at(text.codes, ends) == ord("|")) & (at(text.codes, after) == ord("|"))
        # A few letters that a stray mark cuts off are no term of their own: `nig?ht`.
        is_cut_off = is_one_of(at(text.codes, ends), "?!;:,\v\f") & text.has_at(
            text.stepped(ends, 1), chars.LOWER
        )
        is_apart &= ~is_cut_off | (ends - starts > self.LONGEST_FRAGMENT)
        is_term = marked(expand(starts, (ends - starts) * is_apart), text.size())
        follows_term = previous(is_term)
        # A word that starts right after a term would be more of it.
        touches = between(totals_before(is_term | follows_term), proposed.starts, proposed.ends) > 0
        is_inside = is_term & follows_term
        cuts = at(is_inside, proposed.starts) | at(is_inside, proposed.ends)
        has_more = between(totals_before(~is_term), proposed.starts, proposed.ends) > 0
        is_longer_term = has_more & has_trait(lexicon, proposed.words, words.SENSITIVE)
        rewrites = touches & (proposed.defenses != 0) & ~is_longer_term
        return select_candidates(proposed, find(~(cuts | rewrites)))

    def _plausible(
        self, spans: Spans, found: Candidates, may_part: Tensor, is_inside_word: Tensor
    ) -> Candidates:
        starts, ends, word_ids, prices, defenses = found
        traits = at(spans.lexicon.traits, word_ids)
        is_blind_cut = is_inside_word & ~spans.opens_hump
        is_cut_out = at(is_blind_cut, starts) | at(is_blind_cut, ends)
        is_plausible = at(may_part, ends) & (has(traits, words.STANDALONE) | ~is_cut_out)
        is_plausible &= has(traits, words.SENSITIVE) | (defenses < costs.TERMS_ONLY)
        prices = prices + self.costs.masked_but_not_taboo * (
            has(defenses, self.masks) & ~has(traits, words.TABOO)
        )
        rows = find(is_plausible)
        # Of the words that start together, those that explain the most text for their cost are kept.
        budgets = self.costs.words_per_character * spans.text.lengths() + self.costs.spare_words
        merits = prices - self.costs.worth_of_a_character * (ends - starts)
        if rows.size(0) > self.costs.spare_words:
            placed = within_budget(spans, at(starts, rows), at(merits, rows), budgets)
            if placed is not None:
                rows = at(rows, placed)
        return select_candidates(
            Candidates(starts, ends, word_ids, prices, defenses & (costs.TERMS_ONLY - 1)), rows
        )

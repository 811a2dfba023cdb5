"""Typos as a disguise: `augmentde texht` reads `augmented text`.

Left alone: names; sensitive terms, which must never be "corrected" into an innocent word; and a slip or
two in an ordinary post, which the judge turns down.

A typed word and a listed one are a slip apart when they match after each has lost at most one letter.
So the lexicon's words are indexed by all such remainders, and a typed word needs one look-up a letter.
"""

import torch
from torch import Tensor

from normalizer.decoder.readings import Candidates, concatenate_candidates, no_candidates, select_candidates
from normalizer.decoder.spans import Spans
from normalizer.defenses.base import GuessDefense
from normalizer.lexicon import costs, guess_kinds, words
from normalizer.lexicon.lexicon import cost_of, guesses, unfavoured_cost
from normalizer.model.parameters import TyposCosts
from normalizer.model.tables import Tables
from normalizer.tensors.hashing import concatenated
from normalizer.tensors.pairs import first_keys
from normalizer.tensors.ranges import at, between, filled, find, has, is_one_of, spread, sum_by, totals_before
from normalizer.text import chars


class Typos(GuessDefense):
    is_spelling = True
    kin = "sound_alikes"

    costs: TyposCosts

    def __init__(self, tables: Tables) -> None:
        super().__init__("typos")
        self.costs = tables.costs.typos
        self.wrong_key_costs = torch.tensor(
            [
                self.costs.not_a_letter,
                self.costs.other_key,
                self.costs.other_vowel,
                self.costs.neighbouring_key,
                costs.IMPOSSIBLE,
            ]
        )
        self.loss_costs = torch.tensor(
            [0, self.costs.lost_letter, self.costs.lost_vowel, self.costs.lost_double]
        )

    def forward(self, spans: Spans) -> Candidates:
        text, lexicon = spans.text, spans.lexicon
        starts, ends, typed_words = self._suspects(spans)
        if starts.size(0) == 0:
            return no_candidates()

        # One probe for each letter left out, and a last one with none left out.
        lengths = ends - starts
        typed_rows, gaps = spread(starts, lengths + 1)
        probe_starts, probe_ends = at(starts, typed_rows), at(ends, typed_rows)
        tails = spans.hashes.of(torch.minimum(gaps + 1, probe_ends), probe_ends)
        hashes = concatenated(spans.hashes.of(probe_starts, gaps), gaps - probe_starts, tails)
        probes, losses = guesses(
            spans.shelves, guess_kinds.REMAINDER, hashes, at(spans.languages, probe_starts)
        )

        # Most words are too rare to win whatever the slip, so they go before any is priced.
        limits = (
            cost_of(lexicon, typed_words).masked_fill_(typed_words == words.UNKNOWN, self.costs.unknown_cost)
            + self.costs.slack
        )
        typed_rows, word_ids = at(typed_rows, probes), losses & guess_kinds.WORD
        prices = unfavoured_cost(lexicon, word_ids)
        likely = find(
            (prices < at(limits - self.costs.swapped, typed_rows)) & (word_ids != at(typed_words, typed_rows))
        )
        typed_rows, word_ids, prices = at(typed_rows, likely), at(word_ids, likely), at(prices, likely)
        slip_costs = self._slip_costs(
            spans,
            at(losses, likely),
            at(gaps, at(probes, likely)),
            at(starts, typed_rows),
            at(ends, typed_rows),
        )

        is_capital = text.has_at(starts, chars.UPPER)
        is_acronym = is_capital & text.has_at(ends - 1, chars.UPPER) & (lengths <= self.costs.longest_acronym)
        prices += slip_costs
        prices += at(self.costs.name * is_capital + self.costs.acronym * is_acronym, typed_rows)
        found = Candidates(
            at(starts, typed_rows), at(ends, typed_rows), word_ids, prices, filled(typed_rows, self.bit)
        )
        found = select_candidates(found, find(prices < at(limits, typed_rows)))
        is_letters = between(totals_before(text.has(chars.PLAIN)), starts, ends) == lengths
        unknown = find(
            is_letters
            & (typed_words == words.UNKNOWN)
            & (lengths >= self.costs.shortest_for_two_slips)
            & ~is_acronym
        )
        return concatenate_candidates([found, self._shuffled(spans, at(starts, unknown), at(ends, unknown))])

    def _shuffled(self, spans: Spans, starts: Tensor, ends: Tensor) -> Candidates:
        """Words with the right letters and two swaps, `nkwo`; or more, if both ends stay: `itgllneneit`."""
        lexicon = spans.lexicon
        sums = between(totals_before(first_keys(spans.letters)), starts, ends)
        found, word_ids = guesses(spans.shelves, guess_kinds.ANAGRAM, sums, at(spans.languages, starts))
        if found.size(0) == 0:
            return no_candidates()
        starts, ends = at(starts, found), at(ends, found)
        rows, positions = spread(starts, ends - starts)
        meant = at(lexicon.spellings, at(at(lexicon.spelling_starts, word_ids) - starts, rows) + positions)
        is_moved = meant != at(spans.letters, positions)
        is_end = (positions == at(starts, rows)) | (positions == at(ends, rows) - 1)
        is_legible = (sum_by(rows, is_moved, starts.size(0)) <= 4) | (
            sum_by(rows, is_moved & is_end, starts.size(0)) == 0
        )
        prices = unfavoured_cost(lexicon, word_ids) + self.costs.two_swaps
        return select_candidates(
            Candidates(starts, ends, word_ids, prices, filled(starts, self.bit)), find(is_legible)
        )

    def _suspects(self, spans: Spans) -> tuple[Tensor, Tensor, Tensor]:
        """The ranges that may be a mistyped word, and the words that they spell."""
        text, lexicon = spans.text, spans.lexicon
        starts, ends, word_ids = self._ranges(spans)
        lengths = ends - starts
        traits = at(lexicon.traits, word_ids)
        letters = between(totals_before(text.has(chars.PLAIN)), starts, ends)
        may_be_slip = (
            (letters > 0)
            & (lengths - letters <= self.costs.most_wrong_keys)
            & (lengths <= self.costs.longest_word)
        )
        may_be_slip &= ~has(traits, words.SENSITIVE) & (cost_of(lexicon, word_ids) > self.costs.everyday_cost)
        second_before = text.stepped(starts, -2)
        is_clitic = text.has_at(starts - 1, chars.APOSTROPHE) | text.has_at(second_before, chars.APOSTROPHE)
        may_be_slip &= (letters > 2) | ~is_clitic & (lengths - letters < 2)

        # A real word is doubted only among several that are not.
        is_established = has(traits, words.ESTABLISHED)
        passages = at(spans.passages, starts)
        is_stranger = may_be_slip & ~is_established & (lengths > 2) & (letters == lengths)
        strangers = sum_by(passages, is_stranger, spans.passage_count())
        chosen = find(may_be_slip & (~is_established | (at(strangers, passages) > 1)))
        return at(starts, chosen), at(ends, chosen), at(word_ids, chosen)

    def _ranges(self, spans: Spans) -> tuple[Tensor, Tensor, Tensor]:
        """Cores; cores with a symbol beside them, which may be a wrong key; and hyphenated parts."""
        text, tokens = spans.text, spans.tokens
        is_key = is_one_of(text.codes, "@#$%^&*()_+")
        leads, trails = at(is_key, tokens.core_starts - 1), at(is_key, tokens.core_ends)
        wider = find((leads | trails) & (tokens.core_ends > tokens.core_starts))
        # Nothing shields a term, so where only terms are sought, any mark parts two words.
        is_joint = ~text.has(chars.LETTER | chars.SPACE) if spans.seeks_terms else text.codes == ord("-")
        parts = find(at(is_joint, spans.piece_starts - 1) | at(is_joint, spans.piece_ends))
        return (
            torch.cat(
                [
                    tokens.core_starts,
                    at(tokens.core_starts - leads.long(), wider),
                    at(spans.piece_starts, parts),
                ]
            ),
            torch.cat(
                [tokens.core_ends, at(tokens.core_ends + trails.long(), wider), at(spans.piece_ends, parts)]
            ),
            torch.cat([spans.core_words, torch.zeros_like(wider), at(spans.piece_words, parts)]),
        )

    def _slip_costs(self, spans: Spans, losses: Tensor, gaps: Tensor, starts: Tensor, ends: Tensor) -> Tensor:
        """The typed word lost the character at `gaps`, if any, and the listed one lost what `losses` says."""
        lost_offsets, lost_letters = (
            losses >> guess_kinds.OFFSET_BIT,
            (losses >> guess_kinds.LETTER_BIT) & 0xFF,
        )
        typed = at(spans.folded, gaps).long()
        is_extra, is_missing = gaps < ends, lost_letters > 0
        is_double = (typed == at(spans.folded, gaps - 1)) | (
            typed == at(spans.folded, (gaps + 1).clamp(max=spans.text.size() - 1))
        )
        extra_costs = (
            self.costs.inserted - (self.costs.inserted - self.costs.doubled) * is_double
        ) * is_extra
        prices = extra_costs + at(self.loss_costs, (losses >> guess_kinds.LOSS_BIT) & 3)

        distances = (gaps - starts - lost_offsets).abs()
        is_both = is_extra & is_missing
        is_swap = is_both & (distances == 1) & (at(spans.letters, gaps) == lost_letters)
        prices += 1000 * (is_both & (ends - starts < self.costs.shortest_for_two_slips))
        letters, table = at(spans.letters, gaps), spans.lexicon.scripts.wrong_keys
        keys = torch.where(letters > 0, 128 + letters, typed.clamp(max=128))
        wrong_keys = at(
            table.view(-1), (at(spans.letter_rows, starts) + lost_letters) * table.size(2) + keys
        ).long()
        return torch.where(
            is_both & (distances == 0), at(self.wrong_key_costs, wrong_keys), prices
        ).masked_fill_(is_swap, self.costs.swapped)

"""Typos, where the post is full of them or the word is sensitive: `augmentde texht` reads `augmented text`.

Left alone: a slip or two in an ordinary post, names, and sensitive terms, which must never be
"corrected" into an innocent word.

A typed word and a listed one are a slip apart when they match after each has lost at most one letter.
So the lexicon's words are indexed by all such remainders, and a typed word needs one look-up a letter.
"""

import torch
from torch import Tensor

from normalizer.decoder.readings import Candidates, concatenate_candidates, no_candidates, select_candidates
from normalizer.decoder.spans import Spans
from normalizer.defenses.base import GuessDefense
from normalizer.model import chars, words
from normalizer.model.hashing import look_up
from normalizer.model.lexicon import cost_of, has_trait
from normalizer.model.pairs import first_keys
from normalizer.model.parameters import TyposCosts
from normalizer.model.tensors import (
    at,
    between,
    filled,
    find,
    has,
    is_one_of,
    members,
    spread,
    sum_by,
    totals_before,
)
from normalizer.tables import slips
from normalizer.tables.materials import Materials


class Typos(GuessDefense):
    is_spelling = True
    doubts_listed_words = True
    needs_evidence = True

    costs: TyposCosts

    remainders: slips.Remainders

    def __init__(self, materials: Materials) -> None:
        super().__init__("typos", materials.parameters.typos.doubt)
        self.costs = materials.parameters.typos
        vocabulary = materials.vocabulary
        self.remainders = slips.remainders(vocabulary, self.costs)
        self.anagrams = slips.anagrams(vocabulary)
        self.letter_keys = first_keys(torch.arange(len(vocabulary.letters) + 1))
        self.wrong_key_costs = slips.wrong_key_costs(vocabulary, self.costs)

    def forward(self, spans: Spans) -> Candidates:
        text, lexicon, index = spans.text, spans.lexicon, self.remainders
        starts, ends, typed_words = self._tokens(spans)
        if starts.size(0) == 0:
            return no_candidates()

        # One probe for each letter left out, and a last one with none left out.
        lengths = ends - starts
        tokens, gaps = spread(starts, lengths + 1)
        probe_starts, probe_ends = at(starts, tokens), at(ends, tokens)
        tails = spans.hashes.of(torch.minimum(gaps + 1, probe_ends), probe_ends)
        groups = look_up(
            index.table,
            spans.hashes.concatenated(spans.hashes.of(probe_starts, gaps), gaps - probe_starts, tails),
        )
        probes, rows = members(index.first_rows, groups)

        # Most words are too rare to win whatever the slip, so they go before any is priced.
        limits = (
            cost_of(lexicon, typed_words).masked_fill_(typed_words == words.UNKNOWN, self.costs.unknown_cost)
            + self.costs.slack
        )
        tokens, word_ids = at(tokens, probes), at(index.words, rows).long()
        prices = cost_of(lexicon, word_ids)
        likely = find(
            (prices < at(limits - self.costs.swapped, tokens)) & (word_ids != at(typed_words, tokens))
        )
        tokens, word_ids, prices = at(tokens, likely), at(word_ids, likely), at(prices, likely)
        slip_costs = self._slip_costs(
            spans, at(rows, likely), at(gaps, at(probes, likely)), at(starts, tokens), at(ends, tokens)
        )

        is_capital = text.has_at(starts, chars.UPPER)
        is_title = is_capital & text.has_at(ends - 1, chars.LOWER)
        is_acronym = is_capital & text.has_at(ends - 1, chars.UPPER) & (lengths <= self.costs.longest_acronym)
        is_accident = (slip_costs >= self.costs.accidental) | at(is_title, tokens) & (
            prices > self.costs.common_term_cost
        )
        is_accident &= has_trait(lexicon, word_ids, words.SENSITIVE)
        prices += slip_costs + self.costs.accident_into_term * is_accident
        prices += at(self.costs.name * is_capital + self.costs.acronym * is_acronym, tokens)
        found = Candidates(at(starts, tokens), at(ends, tokens), word_ids, prices, filled(tokens, self.bit))
        found = select_candidates(found, find(prices < at(limits, tokens)))
        unknown = find(
            (typed_words == words.UNKNOWN) & (lengths >= self.costs.shortest_for_two_slips) & ~is_acronym
        )
        return concatenate_candidates([found, self._shuffled(spans, at(starts, unknown), at(ends, unknown))])

    def _shuffled(self, spans: Spans, starts: Tensor, ends: Tensor) -> Candidates:
        """Words with the right letters and two swaps: `nkwo`."""
        lexicon = spans.lexicon
        letter_keys = at(self.letter_keys, spans.letters.int())
        word_ids = look_up(self.anagrams, between(totals_before(letter_keys), starts, ends))
        found = find(word_ids)
        if found.size(0) == 0:
            return no_candidates()
        starts, ends, word_ids = at(starts, found), at(ends, found), at(word_ids, found)
        rows, positions = spread(starts, ends - starts)
        meant = at(lexicon.spellings, at(at(lexicon.spelling_starts, word_ids) - starts, rows) + positions)
        moved = sum_by(rows, meant != at(spans.letters, positions), starts.size(0))
        prices = cost_of(lexicon, word_ids) + self.costs.two_swaps
        return select_candidates(
            Candidates(starts, ends, word_ids, prices, filled(starts, self.bit)), find(moved <= 4)
        )

    def _tokens(self, spans: Spans) -> tuple[Tensor, Tensor, Tensor]:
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

        # A real word is doubted only among several that are not, and a listed name never.
        is_established = has(traits, words.ESTABLISHED)
        passages = at(spans.passages, starts)
        is_stranger = may_be_slip & ~is_established & (lengths > 2) & (letters == lengths)
        strangers = sum_by(passages, is_stranger, spans.passage_count())
        is_name = is_established & text.has_at(second_before, chars.SOLID) | has(traits, words.NAME) & (
            lengths > 2
        )
        is_name &= text.has_at(starts, chars.UPPER) & (is_established | text.has_at(ends - 1, chars.LOWER))
        chosen = find(may_be_slip & (~is_established | (at(strangers, passages) > 1)) & ~is_name)
        return at(starts, chosen), at(ends, chosen), at(word_ids, chosen)

    def _ranges(self, spans: Spans) -> tuple[Tensor, Tensor, Tensor]:
        """Cores; cores with a symbol beside them, which may be a wrong key; and hyphenated parts."""
        text, chunks = spans.text, spans.chunks
        is_key = is_one_of(text.codes, "@#$%^&*()_+")
        leads, trails = at(is_key, chunks.core_starts - 1), at(is_key, chunks.core_ends)
        wider = find((leads | trails) & (chunks.core_ends > chunks.core_starts))
        is_hyphen = text.codes == ord("-")
        parts = find(at(is_hyphen, spans.piece_starts - 1) | at(is_hyphen, spans.piece_ends))
        return (
            torch.cat(
                [
                    chunks.core_starts,
                    at(chunks.core_starts - leads.long(), wider),
                    at(spans.piece_starts, parts),
                ]
            ),
            torch.cat(
                [chunks.core_ends, at(chunks.core_ends + trails.long(), wider), at(spans.piece_ends, parts)]
            ),
            torch.cat([spans.core_words, torch.zeros_like(wider), at(spans.piece_words, parts)]),
        )

    def _slip_costs(self, spans: Spans, rows: Tensor, gaps: Tensor, starts: Tensor, ends: Tensor) -> Tensor:
        """The typed word lost the character at `gaps`, if any, and the listed one lost what `rows` says."""
        index = self.remainders
        lost_offsets, lost_letters = at(index.lost_offsets, rows).long(), at(index.lost_letters, rows).long()
        typed = at(spans.folded, gaps).long()
        is_extra, is_missing = gaps < ends, lost_letters > 0
        is_double = (typed == at(spans.folded, gaps - 1)) | (
            typed == at(spans.folded, (gaps + 1).clamp(max=spans.text.size() - 1))
        )
        extra_costs = (
            self.costs.inserted - (self.costs.inserted - self.costs.doubled) * is_double
        ) * is_extra
        prices = extra_costs + at(index.loss_costs, rows)

        distances = (gaps - starts - lost_offsets).abs()
        is_both = is_extra & is_missing
        is_swap = is_both & (distances == 1) & (at(spans.letters, gaps) == lost_letters)
        prices += 1000 * (is_both & (ends - starts < self.costs.shortest_for_two_slips))
        wrong_keys = at(self.wrong_key_costs.view(-1), lost_letters * 129 + typed.clamp(max=128))
        return torch.where(is_both & (distances == 0), wrong_keys, prices).masked_fill_(
            is_swap, self.costs.swapped
        )

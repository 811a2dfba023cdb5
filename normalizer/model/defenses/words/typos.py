"""Typos as a disguise: `augmentde texht` reads `augmented text`.

Left alone: sensitive terms, which must never be "corrected" into an innocent word; and names, and a slip
or two in an ordinary post, which the judge turns down.

A typed word and a listed one are a slip apart when they match after each has lost at most one letter.
So the lexicon's words are indexed by all such remainders, and a typed word needs one look-up a letter.
"""

from typing import Final, NamedTuple

import torch
from torch import Tensor

from normalizer.model.decoder.proposers import GuessDefense
from normalizer.model.decoder.readings import (
    Candidates,
    concatenate_candidates,
    no_candidates,
    select_candidates,
)
from normalizer.model.decoder.spans import Spans
from normalizer.model.lexicon import costs, guess_kinds, words
from normalizer.model.lexicon.lexicon import cost_of, guesses, unfavoured_cost
from normalizer.model.schema import doubts
from normalizer.model.schema.tables import Tables
from normalizer.model.tensors.hashing import concatenated
from normalizer.model.tensors.pairs import first_keys
from normalizer.model.tensors.ranges import at, filled, find, has, is_one_of, near, spread, sum_by, sum_over
from normalizer.model.text import chars


class Slips(NamedTuple):
    """By guess. The index says that the two words are the same once each has lost at most a letter."""

    # The typed word, and the position that it loses; its end for none.
    starts: Tensor
    ends: Tensor
    gaps: Tensor
    # Where the listed word starts in the lexicon's spellings, the offset that it loses, and the kind of loss.
    firsts: Tensor
    offsets: Tensor
    losses: Tensor


def _confirmed(spans: Spans, slips: Slips, word_ids: Tensor, rows: Tensor) -> Tensor:
    """Those of the rows for which the index is right. It gives a stranger for one key in eight."""
    lengths = slips.ends - slips.starts - (slips.gaps < slips.ends).long()
    listed_lengths = at(spans.lexicon.spelling_starts, word_ids + 1) - slips.firsts - slips.losses.sign()
    rows = at(rows, find(at(lengths == listed_lengths, rows)))
    places, positions = spread(at(slips.starts, rows), at(lengths, rows))
    owners = at(rows, places)
    offsets = positions - at(slips.starts, owners)
    offsets += (offsets >= at(slips.offsets, owners)) & at(slips.losses > 0, owners)
    letters = at(spans.lexicon.spellings, offsets.add_(at(slips.firsts, owners)))
    meant = at(spans.lexicon.scripts.smalls, at(spans.letter_rows, positions) + letters)
    typed = at(spans.folded, positions + (positions >= at(slips.gaps, owners)))
    return at(rows, find(sum_by(places, typed != meant, rows.size(0)) == 0))


class Typos(GuessDefense):
    disguise = doubts.IN_PLACE

    SWAPPED: Final[int] = 28
    TWO_SWAPS: Final[int] = 75
    DOUBLED: Final[int] = 35
    INSERTED: Final[int] = 75
    # Two slips in one word are believed of no shorter one.
    SHORTEST_FOR_TWO_SLIPS: Final[int] = 4
    LONGEST_WORD: Final[int] = 20
    # Words that cost less are too common to be a slip for another.
    EVERYDAY_COST: Final[int] = 60
    # What neighbours can make up for, when the word as typed is the likelier one.
    SLACK: Final[int] = 45
    MOST_WRONG_KEYS: Final[int] = 2
    UNKNOWN_COST: Final[int] = 300
    LOST_VOWEL: Final[int] = 45
    LOST_DOUBLE: Final[int] = 35
    LOST_LETTER: Final[int] = 50
    NEIGHBOURING_KEY: Final[int] = 68
    # A symbol or digit in a word is surely a slip, so which key it was matters less.
    NOT_A_LETTER: Final[int] = 85
    OTHER_VOWEL: Final[int] = 70
    OTHER_KEY: Final[int] = 90

    def __init__(self, tables: Tables) -> None:
        super().__init__(tables)
        self.wrong_key_costs = torch.tensor(
            [self.NOT_A_LETTER, self.OTHER_KEY, self.OTHER_VOWEL, self.NEIGHBOURING_KEY, costs.IMPOSSIBLE]
        )
        self.loss_costs = torch.tensor([0, self.LOST_LETTER, self.LOST_VOWEL, self.LOST_DOUBLE])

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
            spans.lexicon.indexes, guess_kinds.REMAINDER, hashes, at(spans.languages, probe_starts)
        )

        # Most words are too rare to win whatever the slip, so they go before any is priced.
        limits = (
            cost_of(lexicon, typed_words).masked_fill_(typed_words == words.UNKNOWN, self.UNKNOWN_COST)
            + self.SLACK
        )
        typed_rows, word_ids = at(typed_rows, probes), losses >> guess_kinds.WORD_BIT
        prices = unfavoured_cost(lexicon, word_ids)
        likely = find(
            (prices < at(limits - self.SWAPPED, typed_rows)) & (word_ids != at(typed_words, typed_rows))
        )
        typed_rows, word_ids, prices = at(typed_rows, likely), at(word_ids, likely), at(prices, likely)
        losses, gaps = at(losses, likely), at(gaps, at(probes, likely))
        typed_starts, typed_ends = at(starts, typed_rows), at(ends, typed_rows)
        firsts = at(lexicon.spelling_starts, word_ids)
        offsets = (losses >> guess_kinds.OFFSET_BIT) & guess_kinds.LAST_OFFSET
        slips = Slips(typed_starts, typed_ends, gaps, firsts, offsets, losses & guess_kinds.LOSS)

        prices += self._slip_costs(spans, slips)
        found = Candidates(typed_starts, typed_ends, word_ids, prices, filled(typed_rows, self.bit))
        cheap = find(prices < at(limits, typed_rows))
        found = select_candidates(found, _confirmed(spans, slips, word_ids, cheap))
        is_letters = sum_over(text.has(chars.PLAIN), starts, ends) == lengths
        unknown = find(is_letters & (typed_words == words.UNKNOWN) & (lengths >= self.SHORTEST_FOR_TWO_SLIPS))
        return concatenate_candidates([found, self._shuffled(spans, at(starts, unknown), at(ends, unknown))])

    def _shuffled(self, spans: Spans, starts: Tensor, ends: Tensor) -> Candidates:
        """Words with the right letters and two swaps, `nkwo`; or more, if both ends stay: `itgllneneit`."""
        lexicon = spans.lexicon
        sums = sum_over(first_keys(spans.letters), starts, ends)
        found, word_ids = guesses(
            spans.lexicon.indexes, guess_kinds.ANAGRAM, sums, at(spans.languages, starts)
        )
        if found.size(0) == 0:
            return no_candidates()
        starts, ends = at(starts, found), at(ends, found)
        rows, positions = spread(starts, ends - starts)
        meant = near(lexicon.spellings, at(at(lexicon.spelling_starts, word_ids) - starts, rows) + positions)
        is_moved = meant != at(spans.letters, positions)
        is_end = (positions == at(starts, rows)) | (positions == at(ends, rows) - 1)
        is_legible = (sum_by(rows, is_moved, starts.size(0)) <= 4) | (
            sum_by(rows, is_moved & is_end, starts.size(0)) == 0
        )
        prices = unfavoured_cost(lexicon, word_ids) + self.TWO_SWAPS
        return select_candidates(
            Candidates(starts, ends, word_ids, prices, filled(starts, self.bit)), find(is_legible)
        )

    def _suspects(self, spans: Spans) -> tuple[Tensor, Tensor, Tensor]:
        """The ranges that may be a mistyped word, and the words that they spell."""
        text, lexicon = spans.text, spans.lexicon
        starts, ends, word_ids = self._ranges(spans)
        lengths = ends - starts
        traits = at(lexicon.traits, word_ids)
        letters = sum_over(text.has(chars.PLAIN), starts, ends)
        may_be_slip = (
            (letters > 0) & (lengths - letters <= self.MOST_WRONG_KEYS) & (lengths <= self.LONGEST_WORD)
        )
        may_be_slip &= ~has(traits, words.SENSITIVE) & (cost_of(lexicon, word_ids) > self.EVERYDAY_COST)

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
        is_joint = text.codes == ord("-")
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

    def _slip_costs(self, spans: Spans, slips: Slips) -> Tensor:
        starts, ends, gaps, firsts, lost_offsets, losses = slips
        lost_letters = near(spans.lexicon.spellings, firsts + lost_offsets) * losses.sign()
        typed = at(spans.folded, gaps).long()
        is_extra, is_missing = gaps < ends, lost_letters > 0
        is_double = (typed == at(spans.folded, gaps - 1)) | (
            typed == at(spans.folded, (gaps + 1).clamp(max=spans.text.size() - 1))
        )
        extra_costs = (self.INSERTED - (self.INSERTED - self.DOUBLED) * is_double) * is_extra
        prices = extra_costs + at(self.loss_costs, losses)

        distances = (gaps - starts - lost_offsets).abs()
        is_both = is_extra & is_missing
        is_swap = is_both & (distances == 1) & (at(spans.letters, gaps) == lost_letters)
        prices += 1000 * (is_both & (ends - starts < self.SHORTEST_FOR_TWO_SLIPS))
        letters, table = at(spans.letters, gaps), spans.lexicon.scripts.wrong_keys
        keys = torch.where(letters > 0, 128 + letters, typed.clamp(max=128))
        wrong_keys = at(
            table.view(-1), (at(spans.letter_rows, starts) + lost_letters) * table.size(2) + keys
        ).long()
        return torch.where(
            is_both & (distances == 0), at(self.wrong_key_costs, wrong_keys), prices
        ).masked_fill_(is_swap, self.SWAPPED)

"""Weighs the signs in each token, now that its language and its shape are known."""

from typing import Final, NamedTuple

import torch
from torch import Tensor, nn

from normalizer.lexicon import words
from normalizer.lexicon.lexicon import Lexicon, has_trait, words_in
from normalizer.tensors.hashing import HashTable, TextHashes, look_up
from normalizer.tensors.ranges import (
    at,
    find,
    following,
    has,
    holds_anywhere,
    is_one_of,
    marked,
    previous,
    sum_by,
)
from normalizer.text import chars
from normalizer.text.batch import Batch
from normalizer.text.tokens import Tokens
from normalizer.triage.addresses import is_address
from normalizer.triage.fragments import Fragments, Words
from normalizer.triage.language import sums_by_group
from normalizer.triage.shapes import Shapes
from normalizer.triage.signs import Signs


class Verdicts(NamedTuple):
    """By token."""

    points: Tensor  # as for a sign
    is_shielded: Tensor
    is_term: Tensor
    is_habitual: Tensor  # no listed word, but common in honest posts
    has_odd_case: Tensor
    language_costs: Tensor  # [token, language]


def widened(is_chosen: Tensor, continues: Tensor, steps: int) -> Tensor:
    """With the neighbours so many steps away. `continues` says if an item neighbours the one before."""
    for _ in range(steps):
        is_chosen = is_chosen | previous(is_chosen) & continues | following(is_chosen & continues)
    return is_chosen


class Suspects(nn.Module):
    # How much better a stretch must fit another language than the first, to be judged by that one's words.
    OTHER_LANGUAGE_MARGIN: Final[int] = 25
    # And how much better one that the model does not repair.
    UNLISTED_MARGIN: Final[int] = 40

    def __init__(self, language_count: int, habits: HashTable) -> None:
        super().__init__()
        self.language_count = language_count
        self.habits = habits
        self.fragments = Fragments()

    def forward(
        self,
        batch: Batch,
        tokens: Tokens,
        continues: Tensor,
        signs: Signs,
        lexicon: Lexicon,
    ) -> Verdicts:
        count = tokens.count()
        holders = torch.searchsorted(tokens.ends, signs.positions, right=True).clamp_max_(count - 1)
        wording = sum_by(holders, signs.points * signs.is_wording, count)
        marks = sum_by(holders, signs.points * ~signs.is_wording, count)

        text = TextHashes(at(batch.alphabet.folded, batch.codes))
        hashes = text.of(tokens.core_starts, tokens.core_ends)
        language_costs = at(lexicon.common.extra_costs, look_up(lexicon.common.table, hashes))
        languages = self._languages(language_costs, widened(wording + marks > 0, continues, 2), continues)
        is_unlisted = languages >= self.language_count
        languages *= ~is_unlisted
        word_ids = words_in(lexicon, hashes, languages)
        traits = at(lexicon.traits, word_ids)

        has_odd_case = marked(at(holders, find(signs.is_capital)), count)
        is_plain_address = marked(at(holders, find(signs.is_shielded)), count)
        odd = find((wording + marks + has_odd_case) * ~is_plain_address)
        shapes = Shapes(batch, tokens, odd, lexicon)
        is_shielded = (has(traits, words.KEPT) | is_plain_address).index_fill_(
            0, at(odd, find(is_address(batch, shapes, lexicon))), True
        )
        is_foreign = (languages > 0) | is_unlisted
        if holds_anywhere(is_foreign):
            lengths = tokens.core_ends - tokens.core_starts
            row = Words(
                hashes,
                lengths,
                at(lexicon.costs, word_ids),
                following(continues) & is_foreign & (lengths > 0),
            )
            own = self._wording(shapes, odd, row, text, languages, traits, is_unlisted, lexicon)
            wording = torch.where(is_foreign, own, wording)
        # The first look took the quotes in `'hello'` for part of the word.
        is_quoted = batch.has_at(tokens.core_starts - 1, chars.APOSTROPHE) | batch.has_at(
            tokens.core_ends, chars.APOSTROPHE
        )
        is_whole = (traits & (words.ESTABLISHED | words.CLITIC)) == words.ESTABLISHED
        is_habitual = look_up(self.habits, hashes) > 0
        is_unmasked = at(batch.codes, tokens.core_starts - 1) != ord("*")
        limits = 2 - (is_habitual & is_unmasked | is_quoted & is_whole).long()
        are_neighbours = at(continues, odd) & (odd == previous(odd) + 1)
        limits.index_fill_(0, at(odd, find(self._is_harmless(shapes, are_neighbours))), 0)
        points = torch.minimum(wording + marks, limits) * ~is_shielded
        return Verdicts(
            points, is_shielded, has(traits, words.SENSITIVE), is_habitual, has_odd_case, language_costs
        )

    def _languages(self, costs: Tensor, is_near_sign: Tensor, continues: Tensor) -> Tensor:
        """By token: the language of its stretch of doubtful words. It may be one that the model lacks."""
        stretches = (~continues | (is_near_sign != previous(is_near_sign))).cumsum(0) - 1
        totals = sums_by_group(costs, stretches, int(stretches[-1]) + 1)
        totals[:, 1:] += self.OTHER_LANGUAGE_MARGIN
        totals[:, self.language_count :] += self.UNLISTED_MARGIN
        return at(((totals << 6) + torch.arange(totals.size(1))).argmin(1), stretches)

    def _wording(
        self,
        shapes: Shapes,
        odd: Tensor,
        row: Words,
        text: TextHashes,
        languages: Tensor,
        traits: Tensor,
        is_unlisted: Tensor,
        lexicon: Lexicon,
    ) -> Tensor:
        """The points for unfamiliar words and fragments, in a language other than the first."""
        pieces = words_in(lexicon, shapes.piece_hashes, at(at(languages, odd), shapes.piece_tokens))
        is_strange = shapes.any_piece(
            ~has_trait(lexicon, pieces, words.ESTABLISHED) & ~shapes.is_number_piece
        )
        is_strange &= ~has(at(traits, odd), words.ESTABLISHED)
        # In a language that the model lacks, an unfamiliar word is no sign; a digit in it still is.
        is_strange &= ~at(is_unlisted, odd)
        is_strange |= (shapes.digits > 0) & (shapes.letters > 0)
        is_strange |= (shapes.count_flag(chars.FOREIGN) > 0) & (shapes.count_flag(chars.LATIN) > 0)
        parts, _ = self.fragments(row, text, languages, lexicon)
        parts = at(parts, find(~at(is_unlisted, parts) | (at(row.lengths, parts) == 1)))
        return torch.zeros_like(languages).index_fill_(0, torch.cat([at(odd, find(is_strange)), parts]), 2)

    def _is_harmless(self, shapes: Shapes, are_neighbours: Tensor) -> Tensor:
        """Whether each is a number, or a word of a script that none of the model's languages can pass for."""
        text = shapes.text
        is_number = (
            (shapes.letters == 0) & (shapes.digits > 1) & ~is_one_of(at(text.codes, shapes.starts), "@|")
        )
        foreign = shapes.count_flag(chars.FOREIGN)
        if not holds_anywhere(foreign):
            return is_number
        is_shapeless = (
            text.has(chars.FOREIGN)
            & ~text.has(chars.LOOK_ALIKE)
            & (at(text.alphabet.letters, text.codes) == 0)
        )
        latin = shapes.count_flag(chars.LATIN)
        is_alien = (shapes.count(is_shapeless) > 0) & (foreign > latin * 2)
        # Among such words, so is one whose letters all happen to look like others.
        return is_number | is_alien | (foreign > 0) & (latin == 0) & widened(is_alien, are_neighbours, 1)

"""Letters in a fancy font: `𝐟𝐫𝐞𝐞`, `ⓕⓡⓔⓔ` and `ꜰʀᴇᴇ` read `free`.

Left alone: units and maths (`m²`, a lone `ℝ`), flags, letter emoji on their own, phonetic spelling, and the
full-width letters of East Asian text.
"""

from typing import Final

import torch
from torch import Tensor

from normalizer.defenses.base import CharacterDefense
from normalizer.lexicon import words
from normalizer.lexicon.lexicon import Lexicon, first_language_words, has_trait
from normalizer.model.tables import Tables
from normalizer.tensors.hashing import TextHashes
from normalizer.tensors.ranges import (
    at,
    consecutive,
    find,
    following,
    holds_anywhere,
    in_group_with,
    owners,
    previous,
    sum_by,
    totals_before,
)
from normalizer.text import chars, font_styles
from normalizer.text.batch import Batch


class Fonts(CharacterDefense):
    FIRST_REGIONAL: Final[int] = ord("\N{REGIONAL INDICATOR SYMBOL LETTER A}")
    EMOJI_STYLE: Final[int] = ord("\N{VARIATION SELECTOR-16}")
    # `ᵗʰ` and `ⁿᵈ` are ordinals.
    SHORTEST_RAISED_WORD: Final[int] = 3

    def __init__(self, tables: Tables) -> None:
        super().__init__("fonts")
        self.plain_codes, self.styles = tables.characters.font_codes, tables.characters.font_styles
        self.is_country = tables.characters.is_country
        self.phonetic_signs = torch.tensor([ord(sign) for sign in "ˈˌːəɛʃʊŋθðɔɑʌæ"], dtype=torch.int32)

    def forward(self, batch: Batch, lexicon: Lexicon) -> None:
        positions = batch.find(chars.FONT)
        if positions.size(0) == 0:
            return
        codes = at(batch.codes, positions)
        styles = at(self.styles, codes)
        posts = batch.posts_at(positions)
        starts, ends = consecutive(positions)
        runs = owners(ends - starts)
        is_letter = styles != font_styles.NUMERAL
        nexts = positions + 1 + (at(batch.codes, positions + 1) == self.EMOJI_STYLE)
        in_word = batch.has_at(positions - 1, chars.LATIN) | batch.has_at(nexts, chars.LATIN)
        letters_in_run = at(sum_by(runs, is_letter, starts.size(0)), runs)
        in_word |= letters_in_run > 1

        is_honest = self._is_honest_style(batch, lexicon, positions, codes, styles, posts)
        is_inside = batch.has_at(at(starts, runs) - 1, chars.PLAIN) & batch.has_at(
            at(ends, runs), chars.PLAIN
        )
        is_honest |= (
            (styles == font_styles.RAISED) & (letters_in_run < self.SHORTEST_RAISED_WORD) & ~is_inside
        )

        is_attack = ~is_honest & is_letter & (in_word | (styles == font_styles.MATHEMATICAL))
        # `ⓚ ⓘ ⓛ ⓛ`: letters that each stand alone, but in a row.
        is_spaced = (positions - previous(positions) <= 3) & (following(positions, -1) - positions <= 3)
        is_spaced &= (previous(posts, -1) == posts) & (following(posts, -1) == posts)
        is_attack |= ~is_honest & is_letter & is_spaced

        changed = find(in_group_with(posts, is_attack, batch.post_count()) & ~is_honest)
        positions = at(positions, changed)
        plain = at(self.plain_codes, at(codes, changed))
        # Some fonts have only capitals, so one among small letters is no sign of case: `sⒺnse`.
        is_small = batch.has_at(positions - 1, chars.PLAIN) & batch.has_at(positions - 1, chars.LOWER)
        is_small |= (
            batch.has_at(positions + 1, chars.PLAIN)
            & batch.has_at(positions + 1, chars.LOWER)
            & batch.has_at(batch.stepped(positions, -2), chars.LETTER)
        )
        is_small &= at(styles, changed) == font_styles.OTHER_LETTER
        batch.substitute(positions, torch.where(is_small, at(batch.alphabet.folded, plain), plain), self.bit)
        selectors = at(positions, find(batch.codes_at(positions + 1) == self.EMOJI_STYLE)) + 1
        batch.delete(selectors, selectors + 1, self.bit)

    def _is_honest_style(
        self, batch: Batch, lexicon: Lexicon, positions: Tensor, codes: Tensor, styles: Tensor, posts: Tensor
    ) -> Tensor:
        is_wide, is_small, is_regional = (
            styles == font_styles.WIDE,
            styles == font_styles.SMALL_CAPITAL,
            styles == font_styles.REGIONAL,
        )
        if holds_anywhere(is_wide):
            is_wide &= at(self._is_east_asian(batch), posts)
        if holds_anywhere(is_small):
            is_small &= at(self._is_phonetic(batch), posts)
        if holds_anywhere(is_regional):
            is_regional &= self._is_flag(lexicon, positions, codes, styles, posts, batch.post_count())
        return is_wide | is_small | is_regional

    def _is_east_asian(self, batch: Batch) -> Tensor:
        # One ideograph must not shield a sentence.
        return batch.count_flag_by_post(chars.EAST_ASIAN) * 4 > batch.count_flag_by_post(chars.FONT)

    def _is_phonetic(self, batch: Batch) -> Tensor:
        latin = find(batch.has(chars.LETTER) & ~batch.has(chars.PLAIN | chars.FONT))
        signs = at(latin, find(torch.isin(at(batch.codes, latin), self.phonetic_signs)))
        brackets = find((batch.codes == ord("/")) | (batch.codes == ord("[")))
        is_bracketed = batch.count_by_post(brackets) > 0
        return is_bracketed & (batch.count_by_post(signs) * 3 >= batch.count_flag_by_post(chars.FONT))

    def _is_flag(
        self,
        lexicon: Lexicon,
        positions: Tensor,
        codes: Tensor,
        styles: Tensor,
        posts: Tensor,
        post_count: int,
    ) -> Tensor:
        """Regional indicators are flags when, throughout the post, they pair up into countries."""
        regional = find(styles == font_styles.REGIONAL)
        starts, ends = consecutive(at(positions, regional))
        runs = owners(ends - starts)
        letters = at(codes, regional).long() - self.FIRST_REGIONAL
        opens_pair = (at(positions, regional) - at(starts, runs)) % 2 == 0
        is_country = at(self.is_country, letters * 26 + following(letters)) & (following(runs, -1) == runs)
        # One half pair is a flag that was cut off.
        weights = (opens_pair & ~is_country) * (1 + (following(runs, -1) == runs).long())
        # Flags that spell a term were chosen for their letters, and so was a half pair that ends a word.
        offsets = totals_before(ends - starts)
        spelled = first_language_words(lexicon, TextHashes(letters + ord("a")).of_parts(offsets[:-1]))
        is_word = has_trait(lexicon, spelled, words.SENSITIVE) & (ends - starts > 2)
        is_word |= (
            has_trait(lexicon, spelled, words.STANDALONE) & ((ends - starts) % 2 == 1) & (ends - starts > 3)
        )
        weights += 2 * at(is_word, runs)
        return at(sum_by(at(posts, regional), weights, post_count) <= 1, posts)

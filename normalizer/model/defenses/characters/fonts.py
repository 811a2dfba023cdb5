"""Letters in a fancy font: `𝐟𝐫𝐞𝐞`, `ⓕⓡⓔⓔ` and `ꜰʀᴇᴇ` read `free`.

Left alone: units and maths (`m²`, a lone `ℝ`), flags, letter emoji on their own, phonetic spelling, and the
full-width letters of East Asian text.
"""

from typing import Final

import torch
from torch import Tensor

from normalizer.model.defense import CharacterDefense
from normalizer.model.lexicon import words
from normalizer.model.lexicon.lexicon import Lexicon, first_language_words, has_trait
from normalizer.model.schema.tables import Tables
from normalizer.model.tensors.hashing import TextHashes
from normalizer.model.tensors.ranges import (
    at,
    consecutive,
    find,
    following,
    has,
    holds_anywhere,
    in_group_with,
    owners,
    previous,
    sum_by,
    totals_before,
)
from normalizer.model.text import chars, font_styles
from normalizer.model.text.batch import Batch


class Fonts(CharacterDefense):
    FIRST_REGIONAL: Final[int] = ord("\N{REGIONAL INDICATOR SYMBOL LETTER A}")
    EMOJI_STYLE: Final[int] = ord("\N{VARIATION SELECTOR-16}")
    # Ordinals and exponents raise one or two letters.
    SHORTEST_RAISED_WORD: Final[int] = 3
    # From one spaced-out letter to the next, with a selector and a space between.
    WIDEST_STEP: Final[int] = 3

    def __init__(self, tables: Tables) -> None:
        super().__init__(tables)
        self.plain_codes, self.styles = tables.characters.font_codes, tables.characters.font_styles
        self.is_country = tables.characters.is_country
        self.phonetic_signs = torch.tensor([ord(sign) for sign in "ˈˌːəɛʃʊŋθðɔɑʌæ"], dtype=torch.int32)

    def forward(self, batch: Batch, triggers: Tensor, lexicon: Lexicon) -> None:
        # Punctuation in a font is no trigger, but changes with the letters.
        positions = batch.find(chars.FONT)
        styles, posts = at(self.styles, at(batch.codes, positions)), batch.posts_at(positions)
        starts, ends = consecutive(positions)
        runs = owners(ends - starts)
        is_letter = styles != font_styles.NUMERAL
        letters_in_run = at(sum_by(runs, is_letter, starts.size(0)), runs)
        is_inside = at(has(at(batch.flags, starts - 1) & at(batch.flags, ends), chars.PLAIN), runs)
        is_honest = (styles == font_styles.RAISED) & (letters_in_run < self.SHORTEST_RAISED_WORD) & ~is_inside
        is_honest |= self._suits_post(batch, lexicon, positions, styles, posts)

        nexts = positions + 1 + (at(batch.codes, positions + 1) == self.EMOJI_STYLE)
        in_word = has(at(batch.flags, positions - 1) | at(batch.flags, nexts), chars.LATIN)
        follows_closely = (positions - previous(positions) <= self.WIDEST_STEP) & (
            previous(posts, -1) == posts
        )
        in_word |= (letters_in_run > 1) | follows_closely & following(follows_closely)
        is_attack = ~is_honest & is_letter & (in_word | (styles == font_styles.MATHEMATICAL))
        changed = find(in_group_with(posts, is_attack, batch.post_count()) & ~is_honest)
        if changed.size(0) > 0:
            self._write_plainly(batch, at(positions, changed), at(styles, changed))

    def _write_plainly(self, batch: Batch, positions: Tensor, styles: Tensor) -> None:
        # Some fonts have only capitals, so one inside a word in small letters is no sign of case.
        small = chars.PLAIN | chars.LOWER
        is_small = (at(batch.flags, positions + 1) & small) == small
        is_small &= batch.has_at(positions - 1, chars.LETTER)
        is_small |= (at(batch.flags, positions - 1) & small) == small
        is_small &= styles == font_styles.OTHER_LETTER
        plain = at(self.plain_codes, at(batch.codes, positions))
        batch.substitute(positions, torch.where(is_small, at(batch.alphabet.folded, plain), plain), self.bit)
        selectors = at(positions, find(at(batch.codes, positions + 1) == self.EMOJI_STYLE)) + 1
        batch.delete(selectors, selectors + 1, self.bit)

    def _suits_post(
        self, batch: Batch, lexicon: Lexicon, positions: Tensor, styles: Tensor, posts: Tensor
    ) -> Tensor:
        """Whether each is in a style that its kind of post honestly uses."""
        is_wide, is_small = styles == font_styles.WIDE, styles == font_styles.SMALL_CAPITAL
        is_regional = styles == font_styles.REGIONAL
        if holds_anywhere(is_wide):
            is_wide &= at(self._is_east_asian(batch), posts)
        if holds_anywhere(is_small):
            is_small &= at(self._is_phonetic(batch), posts)
        if holds_anywhere(is_regional):
            is_regional &= at(self._has_only_flags(batch, lexicon, at(positions, find(is_regional))), posts)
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

    def _has_only_flags(self, batch: Batch, lexicon: Lexicon, positions: Tensor) -> Tensor:
        """By post: whether its regional indicators pair up into countries."""
        starts, ends = consecutive(positions)
        lengths = ends - starts
        runs, letters = owners(lengths), at(batch.codes, positions).long() - self.FIRST_REGIONAL
        opens_pair, has_partner = (positions - at(starts, runs)) % 2 == 0, following(runs, -1) == runs
        is_country = at(self.is_country, letters * 26 + following(letters)) & has_partner
        # One half pair may be a flag that was cut off, so it weighs less than a pair that is no country.
        weights = (opens_pair & ~is_country) * (1 + has_partner.long())
        # A half pair that ends a word was chosen for its letter. Real flags stay, whatever they spell.
        spelled = first_language_words(
            lexicon, TextHashes(letters + ord("a")).of_parts(totals_before(lengths)[:-1])
        )
        is_word = has_trait(lexicon, spelled, words.SENSITIVE) | has_trait(
            lexicon, spelled, words.STANDALONE
        ) & (lengths > 3)
        is_word &= (lengths % 2 == 1) & (lengths > 1)
        return sum_by(batch.posts_at(positions), weights + 2 * at(is_word, runs), batch.post_count()) <= 1

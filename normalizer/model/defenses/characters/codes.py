"""Codes that a platform does not show: `id§riot`, `id&aiot`, `lo[b][/b]ser` and terminal escapes.

Left alone: section signs (`§ 12`, `§5a`), ampersands (`R&B`), and a code whose letter or sign the word needs.
"""

from typing import Final

import torch
from torch import Tensor

from normalizer.model.decoder.proposers import SkipDefense
from normalizer.model.decoder.readings import Skips
from normalizer.model.decoder.spans import Spans
from normalizer.model.defense import CharacterDefense
from normalizer.model.lexicon import words
from normalizer.model.lexicon.lexicon import Lexicon, cost_of, first_language_words, has_trait
from normalizer.model.tensors.ranges import (
    at,
    filled,
    find,
    in_group_with,
    is_one_of,
    last_true,
    near,
    next_true,
    spread,
    windows,
)
from normalizer.model.text import chars
from normalizer.model.text.batch import Batch

GAME_CODES = "0123456789abcdefklmnor"


class ControlCodes(CharacterDefense):
    """Those that honest text hardly has."""

    GAME_CODES: Final[str] = GAME_CODES
    SECTION: Final[int] = ord("\N{SECTION SIGN}")
    ESCAPE: Final[int] = 0x1B
    CHAT_COLOUR: Final[int] = 0x03
    # Room for `ESC[38;2;255;255;255m` twice over.
    LONGEST_CODE: Final[int] = 40

    def forward(self, batch: Batch, starts: Tensor, lexicon: Lexicon) -> None:
        signs, seconds = at(batch.codes, starts), at(batch.codes, starts + 1)
        is_escape = signs == self.ESCAPE
        numbers = starts + 1 + (is_escape & (seconds == ord("[")))
        number_ends = at(next_true(~is_one_of(batch.codes, "0123456789;,")), numbers)
        has_number = batch.has_at(numbers, chars.DIGIT) & (number_ends - starts < self.LONGEST_CODE)
        is_escape &= has_number & (seconds == ord("[")) & is_one_of(at(batch.codes, number_ends), "mK")
        is_colour = (signs == self.CHAT_COLOUR) & has_number & (number_ends - numbers <= len("04,12"))

        is_game = (signs == self.SECTION) & is_one_of(seconds, self.GAME_CODES)
        is_game &= (
            batch.has_at(starts - 1, chars.LETTER)
            | batch.has_at(starts + 1, chars.LETTER)
            | batch.has_at(batch.stepped(starts, 2), chars.LETTER)
            & batch.has_at(batch.stepped(starts, 3), chars.LETTER)
        )
        ends = torch.where(signs == self.SECTION, starts + 2, number_ends + is_escape).clamp_max_(
            batch.size() - 1
        )
        # In `§fool`, the last character of the code is plainly the first of a word.
        word_ends = near(next_true(~batch.has(chars.LETTER)), ends - 1)
        hashes = batch.folded_hashes()
        with_code = first_language_words(lexicon, hashes.of(ends - 1, word_ends))
        without = first_language_words(lexicon, hashes.of(torch.minimum(ends, word_ends), word_ends))
        is_needed = has_trait(lexicon, with_code, words.SENSITIVE) | (
            is_game
            & ~batch.has_at(starts - 1, chars.LETTER)
            & (word_ends - ends > 1)
            & (cost_of(lexicon, with_code) < cost_of(lexicon, without))
        )
        is_game &= ~self._is_letter(batch, starts, lexicon)
        chosen = find((is_escape | is_game) & ~is_needed | is_colour)
        batch.delete(at(starts, chosen), at(ends, chosen), self.bit)

    def _is_letter(self, batch: Batch, signs: Tensor, lexicon: Lexicon) -> Tensor:
        """Whether each makes a word as the letter that it resembles: `per§on`."""
        is_stop = at(batch.alphabet.nearest_letters, batch.codes) == 0
        starts, ends = at(last_true(is_stop), signs - 1) + 1, at(next_true(is_stop), signs)
        word_ids = first_language_words(lexicon, batch.likeness_hashes().of(starts, ends))
        return has_trait(lexicon, word_ids, words.STANDALONE) & (ends - starts > 2)


class TypedCodes(SkipDefense):
    """Those that are made of everyday characters, and so need a word to confirm them."""

    GAME_CODES: Final[str] = GAME_CODES

    COLOUR_CHARACTER: Final[int] = 10
    TAG_CHARACTER: Final[int] = 2

    def forward(self, spans: Spans) -> Skips:
        starts = find(is_one_of(spans.text.codes, "&["))
        if starts.size(0) == 0:
            return Skips(starts, starts, starts)
        signs, seconds, thirds, fourths = windows(spans.folded, starts, 4).unbind(1)
        is_colour = (signs == ord("&")) & is_one_of(seconds, self.GAME_CODES)
        opens = (signs == ord("[")) & is_one_of(seconds, "bisu") & (thirds == ord("]"))
        closes = (
            (signs == ord("[")) & (seconds == ord("/")) & is_one_of(thirds, "bisu") & (fourths == ord("]"))
        )
        # Without a closing tag, `sh[i]t` has a letter in brackets.
        passages = at(spans.passages, starts)
        opens &= in_group_with(passages, closes, spans.passage_count())
        rows, positions = spread(starts, 2 * is_colour + 3 * opens + 4 * closes)
        prices = torch.where(at(is_colour, rows), self.COLOUR_CHARACTER, self.TAG_CHARACTER)
        return Skips(positions, prices, filled(positions, self.bit))

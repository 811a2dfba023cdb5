"""Text turned upside down: `ʇoᴉpᴉ uɐ ǝɹɐ noʎ` reads `you are an idiot`.

Left alone: phonetic spelling, which shares these letters but does not turn into words.
"""

from typing import Final

import torch
from torch import Tensor

from normalizer.model.defense import CharacterDefense
from normalizer.model.lexicon import words
from normalizer.model.lexicon.lexicon import Lexicon, cost_of, first_language_words, has_trait
from normalizer.model.schema.tables import Tables
from normalizer.model.tensors.hashing import TextHashes
from normalizer.model.tensors.ranges import (
    at,
    between,
    find,
    following,
    in_group_with,
    near,
    previous,
    runs,
    spread,
    sum_by,
    sum_over,
    totals_before,
)
from normalizer.model.text import chars
from normalizer.model.text.batch import Batch


class UpsideDown(CharacterDefense):
    # What a token that is no word is taken to cost, when the two ways up are compared.
    UNKNOWN_COST: Final[int] = 200

    def __init__(self, tables: Tables) -> None:
        super().__init__(tables)
        self.upright_codes = tables.characters.upright_codes

    def forward(self, batch: Batch, positions: Tensor, lexicon: Lexicon) -> None:
        text = batch.posts_excerpt(find(batch.count_by_post(positions)))
        upright_codes = near(self.upright_codes, text.codes)
        is_stuck = (upright_codes == 0) & text.has(chars.PLAIN)
        upright_codes = torch.where(upright_codes > 0, upright_codes, text.codes)

        # Which way up does each run of letters read better?
        is_letter = (at(batch.alphabet.flags, upright_codes) & chars.PLAIN) > 0
        word_starts, word_ends = runs(is_letter)
        folded = batch.alphabet.folded
        typed = first_language_words(lexicon, text.folded_hashes().of(word_starts, word_ends))
        flipped_hashes = TextHashes(at(folded, upright_codes).flip(0))
        flipped = first_language_words(
            lexicon, flipped_hashes.of(text.size() - word_ends, text.size() - word_starts)
        )
        gains = self._cost(lexicon, typed) - self._cost(lexicon, flipped)
        turned_before = totals_before(text.has(chars.TURNED))
        is_turned = between(turned_before, word_starts, word_ends) > 0

        # A stretch is a row of tokens, on one line, with no letter that only exists upright.
        starts, ends = runs(~text.has(chars.SPACE))
        token_of_word = torch.searchsorted(ends, word_starts)
        is_upright = sum_over(is_stuck, starts, ends) > 0
        is_either = between(turned_before, starts, ends) == 0
        lines = at(totals_before(text.has(chars.LINE_BREAK)), starts)
        line_count = int(lines[-1]) + 1
        # Any few letters are some name or acronym, or a word of a language that spells with `ɔ` and `ǝ`.
        is_weak = at(in_group_with(lines, is_upright & ~is_either, line_count), token_of_word)
        is_weak |= has_trait(lexicon, flipped, words.NAMELIKE)
        is_weak &= ~has_trait(lexicon, flipped, words.SENSITIVE)
        is_proof = is_turned & has_trait(lexicon, flipped, words.ESTABLISHED)
        is_proof &= word_ends - word_starts > 2 + 2 * is_weak
        in_mixed_line = in_group_with(lines, is_upright, line_count)
        is_upright |= in_mixed_line & is_either & (sum_by(token_of_word, gains, starts.size(0)) < 0)
        opens = (lines != previous(lines, -1)) | is_upright | previous(is_upright)
        stretches = opens.cumsum(0) - 1
        first, last = find(opens), find(following(opens, 1))

        stretch_of_word = at(stretches, token_of_word)
        is_flipped = sum_by(stretch_of_word, is_proof, first.size(0)) > 0
        is_flipped &= (sum_by(stretch_of_word, gains, first.size(0)) > 0) & ~at(is_upright, first)
        chosen = find(is_flipped)
        starts, ends = at(starts, at(first, chosen)), at(ends, at(last, chosen))
        rows, positions = spread(starts, ends - starts)
        mirrored = at(starts + ends - 1, rows) - positions
        batch.substitute(at(text.origins, positions), at(upright_codes, mirrored), self.bit)

    def _cost(self, lexicon: Lexicon, word_ids: Tensor) -> Tensor:
        return cost_of(lexicon, word_ids).masked_fill(word_ids == words.UNKNOWN, self.UNKNOWN_COST)

"""Marks stacked on or struck through letters: `s̶t̶u̶p̶i̶d̶` reads `stupid`.

Left alone: accents typed as separate marks, the marks of a script on its own letters, and emoticons.
"""

from typing import Final

import torch
from torch import Tensor

from normalizer.model.defense import CharacterDefense
from normalizer.model.lexicon.lexicon import Lexicon
from normalizer.model.schema.tables import Tables
from normalizer.model.tensors.ranges import (
    at,
    consecutive,
    find,
    following,
    has,
    in_group_with,
    near,
    next_true,
    owners,
    previous,
    sum_by,
)
from normalizer.model.text import chars
from normalizer.model.text.batch import Batch


class StackedMarks(CharacterDefense):
    KEYCAP: Final[int] = ord("\N{COMBINING ENCLOSING KEYCAP}")

    # Vietnamese puts two on one letter.
    MOST_HONEST_MARKS: Final[int] = 2
    # Maths puts a bar or an arrow on a lone letter, but seldom on more in one post.
    MOST_MARKED_VARIABLES: Final[int] = 2

    def __init__(self, tables: Tables) -> None:
        super().__init__(tables)
        self.is_accent = tables.characters.is_accent
        # A line under a letter, a slash through it, and two ties. Some alphabets have such letters.
        self.strokes = torch.tensor([0x332, 0x338, 0x35F, 0x361], dtype=torch.int32)

    def forward(self, batch: Batch, positions: Tensor, lexicon: Lexicon) -> None:
        starts, ends = consecutive(positions)
        bases, posts, lengths = at(batch.flags, starts - 1), batch.posts_at(starts), ends - starts
        is_keycap = (at(batch.codes, starts) == self.KEYCAP) & ~has(bases, chars.LETTER)
        is_decoration = ~near(self.is_accent, at(batch.codes, positions))
        is_decorated = sum_by(owners(lengths), is_decoration, starts.size(0)) > 0
        is_decorated = (is_decorated | (lengths > self.MOST_HONEST_MARKS)) & ~is_keycap

        in_word = has(near(batch.flags, starts - 2) | at(batch.flags, ends), chars.SOLID | chars.APOSTROPHE)
        touches_next = following(starts) == ends + 1
        # A generator of fonts strikes every letter. The decoder reads a word with a stroke here and there.
        is_letter = (
            torch.isin(at(batch.codes, starts), self.strokes) & has(bases, chars.LATIN) & (lengths == 1)
        )
        is_decorated &= ~(is_letter & in_word & ~touches_next & ~previous(touches_next))
        is_attack = in_word & has(bases, chars.PLAIN | chars.OTHER_ALPHABET)
        is_attack |= (lengths > 1) & has(bases, chars.LATIN | chars.OTHER_ALPHABET | chars.DIGIT)
        # Emoticons decorate a letter of any script, but not two in a row.
        is_attack |= has(bases & following(bases), chars.FOREIGN) & following(is_decorated) & touches_next
        marked_letters = sum_by(posts, is_decorated & has(bases, chars.PLAIN), batch.post_count())
        is_attack |= at(marked_letters, posts) > self.MOST_MARKED_VARIABLES

        is_spelling = has(bases, chars.FOREIGN) & ~is_decorated | is_keycap
        stacks = find(in_group_with(posts, is_attack & is_decorated, batch.post_count()) & ~is_spelling)
        batch.delete(at(starts, stacks), at(ends, stacks), self.bit)


class StrayMarks(CharacterDefense):
    """Hebrew points, Thai tone marks and the like have no business on the letters of a Latin word."""

    ALPHABETS: Final[int] = chars.LATIN | chars.OTHER_ALPHABET

    def forward(self, batch: Batch, positions: Tensor, lexicon: Lexicon) -> None:
        ends = at(next_true(~batch.has(chars.SCRIPT_MARK)), positions)
        in_word = batch.has_at(ends, self.ALPHABETS) | batch.has_at(
            positions - 2, self.ALPHABETS | chars.SCRIPT_MARK
        )
        strays = find(in_word)
        batch.delete(at(positions, strays), at(ends, strays), self.bit)

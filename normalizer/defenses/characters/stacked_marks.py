"""Marks stacked on or struck through letters: `s̶t̶u̶p̶i̶d̶` reads `stupid`.

Left alone: accents typed as separate marks, the marks of other scripts, keycaps, and emoticons.
"""

from typing import Final

from normalizer.defenses.base import CharacterDefense
from normalizer.lexicon.lexicon import Lexicon
from normalizer.model.tables import Tables
from normalizer.tensors.ranges import at, consecutive, find, in_group_with, near, owners, sum_by
from normalizer.text import chars
from normalizer.text.batch import Batch


class StackedMarks(CharacterDefense):
    # Vietnamese puts two on one letter.
    MOST_HONEST_MARKS: Final[int] = 2
    KEYCAP: Final[int] = ord("\N{COMBINING ENCLOSING KEYCAP}")

    def __init__(self, tables: Tables) -> None:
        super().__init__("stacked_marks")
        self.is_accent = tables.characters.is_accent

    def forward(self, batch: Batch, lexicon: Lexicon) -> None:
        self._delete_script_marks(batch)
        positions = batch.find(chars.MARK)
        if positions.size(0) == 0:
            return
        starts, ends = consecutive(positions)
        is_decoration = ~near(self.is_accent, at(batch.codes, positions))
        is_decorated = sum_by(owners(ends - starts), is_decoration, starts.size(0)) > 0
        is_decorated |= ends - starts > self.MOST_HONEST_MARKS

        is_keycap = (batch.codes_at(starts) == self.KEYCAP) & ~batch.has_at(starts - 1, chars.LETTER)
        is_attack = is_decorated & batch.has_at(starts - 1, chars.PLAIN | chars.OTHER_ALPHABET)
        is_attack |= is_decorated & batch.has_at(starts - 1, chars.LATIN | chars.DIGIT) & (ends - starts > 1)
        # A lone letter under a bar or an arrow is maths.
        is_attack &= (
            batch.has_at(starts - 2, chars.SOLID) | batch.has_at(ends, chars.SOLID) | (ends - starts > 1)
        )
        posts = batch.posts_at(starts)
        is_attack |= is_decorated & at(
            sum_by(posts, is_decorated & batch.has_at(starts - 1, chars.PLAIN), batch.post_count()) > 2, posts
        )

        is_foreign_spelling = batch.has_at(starts - 1, chars.FOREIGN) & ~is_decorated
        in_attacked_post = in_group_with(posts, is_attack & ~is_keycap, batch.post_count())
        stacks = find(in_attacked_post & ~is_foreign_spelling & ~is_keycap)
        batch.delete(at(starts, stacks), at(ends, stacks), self.bit)

    def _delete_script_marks(self, batch: Batch) -> None:
        """Hebrew points, Thai tone marks and the like have no business on the letters of a Latin word."""
        positions = batch.find(chars.SCRIPT_MARK)
        if positions.size(0) == 0:
            return
        starts, ends = consecutive(positions)
        alphabets = chars.LATIN | chars.OTHER_ALPHABET
        is_in_word = batch.has_at(ends, alphabets) | batch.has_at(starts - 2, alphabets | chars.SCRIPT_MARK)
        strays = find(batch.has_at(starts - 1, alphabets) & is_in_word)
        batch.delete(at(starts, strays), at(ends, strays), self.bit)

"""The tables that depend on Unicode alone. `tables.character_tables` builds them."""

from typing import NamedTuple

from torch import Tensor

from normalizer.tensors.hashing import HashTable
from normalizer.tensors.phrases import Phrases


class CharacterTables(NamedTuple):
    # By code point.
    font_codes: Tensor  # the plain character
    font_styles: Tensor
    bidi_classes: Tensor
    is_accent: Tensor  # a combining mark that Latin spelling uses
    upright_codes: Tensor
    twin_codes: Tensor  # the Latin letter
    twins_of_latin: Tensor  # the Cyrillic letter; and 128 further on, the Greek one
    closing_brackets: Tensor
    bare_letters: Tensor  # the letter under an accent
    numerals: Tensor  # the ASCII digit
    digit_look_alikes: Tensor
    first_shapes: Tensor  # its rows of the next two
    # By shape: a letter that a character resembles, and how loosely.
    shape_letters: Tensor
    shape_grades: Tensor
    is_country: Tensor  # by 26 times the first regional indicator plus the second
    region_flags: HashTable  # the tags after a black flag that make one
    inline_tags: HashTable
    named_entities: HashTable
    emoji_meanings: Phrases  # each with a space on either side
    # The parts of a link that is broken on purpose.
    link_joints: Phrases
    link_joint_lengths: list[int]
    spoken_joint_count: int  # the first few are everyday text too
    link_schemes: Phrases
    link_endings: HashTable

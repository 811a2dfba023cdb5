"""Gathers the tables that depend on Unicode alone."""

import unicodedata

import emoji
import torch
from torch import Tensor

from normalizer.model.character_tables import CharacterTables
from normalizer.tables import characters, entities, fonts, links, look_alikes, turned
from normalizer.tables.compatibility import plain_forms
from normalizer.tables.data_files import rows_of
from normalizer.tables.hash_tables import coded_words_of, phrases_of, table_of_words
from normalizer.tables.invisibles import invisible_kinds
from normalizer.tables.triggers import triggers
from normalizer.tables.unicode import by_code, characters_matching, matching
from normalizer.text import bidi, chars

BRACKETS = "() [] {} <> 【】 「」 『』 《》 〈〉 〔〕 ⟦⟧ ⟨⟩"
DIGIT_LOOK_ALIKES = {"0": "OoОоΟο", "1": "lI", "2": "Z", "3": "З", "5": "S", "6": "б", "8": "B"}


def character_tables() -> CharacterTables:
    font_codes, font_styles = fonts.tables()
    first_shapes, shape_letters, shape_grades = look_alikes.graded_shapes()
    return CharacterTables(
        triggers=triggers(),
        invisible_kinds=invisible_kinds(),
        plain_forms=plain_forms(),
        font_codes=font_codes,
        font_styles=font_styles,
        bidi_classes=_bidi_classes(),
        is_accent=characters.accent_marks(),
        upright_codes=turned.upright_codes(),
        twin_codes=look_alikes.twin_codes(),
        twins_of_latin=look_alikes.twins_of_latin(),
        closing_brackets=by_code({pair[0]: ord(pair[1]) for pair in BRACKETS.split()}, torch.int32, 0x3020),
        bare_letters=look_alikes.bare_letters(),
        numerals=_numerals(),
        digit_look_alikes=by_code(
            {form: ord(digit) for digit, forms in DIGIT_LOOK_ALIKES.items() for form in forms}, torch.uint8
        ),
        first_shapes=first_shapes,
        shape_letters=shape_letters,
        shape_grades=shape_grades,
        is_country=fonts.countries(),
        region_flags=table_of_words(
            [flag[1:] for flag in emoji.EMOJI_DATA if flag.endswith("\N{CANCEL TAG}")]
        ),
        inline_tags=entities.inline_tags(),
        named_entities=entities.named_entities(),
        emoji_meanings=coded_words_of(
            {sequence: word for word, *sequences in rows_of("emoji_meanings.txt") for sequence in sequences}
        ),
        link_joints=phrases_of(links.JOINTS),
        link_joint_lengths=sorted(set(map(len, links.JOINTS))),
        spoken_joint_count=len(links.SPOKEN),
        link_schemes=phrases_of(links.SCHEMES),
        link_endings=table_of_words(links.ENDINGS.split()),
    )


def _bidi_classes() -> Tensor:
    classes = torch.full([chars.BOUNDARY_CODE + 1], bidi.NEUTRAL, dtype=torch.uint8)
    for kind, pattern in bidi.PATTERNS.items():
        classes[matching(pattern)] = kind
    classes[chars.BOUNDARY_CODE] = bidi.PARAGRAPH
    return classes


def _numerals() -> Tensor:
    digits = {
        character: ord(str(digit))
        for character in characters_matching(r"[\p{N}&&\p{Script=Common}]")
        if (digit := unicodedata.digit(character, -1)) >= 0
    }
    return by_code(digits, torch.uint8)

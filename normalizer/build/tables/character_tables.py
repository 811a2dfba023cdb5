"""The tables that depend on Unicode alone."""

import unicodedata
from html.entities import html5
from itertools import product

import emoji
import regex
import torch
from confusable_homoglyphs.confusables import confusables_data
from torch import Tensor

from normalizer.build.tables import look_alikes
from normalizer.build.tables.hash_tables import coded_words_of, phrases_of, table_of_texts, table_of_words
from normalizer.build.tables.token_patterns import INLINE_TAGS
from normalizer.build.tables.triggers import invisible_kinds, triggers
from normalizer.build.tables.unicode import COMPATIBILITY_IDEOGRAPHS, by_code, characters_matching, matching
from normalizer.data import contact_forms
from normalizer.lists.shipped import rows_of
from normalizer.model.schema.character_tables import CharacterTables
from normalizer.model.tensors.hashing import Phrases
from normalizer.model.tensors.ranges import totals_before
from normalizer.model.text import bidi, chars

BRACKETS = "() [] {} <> 【】 「」 『』 《》 〈〉 〔〕 ⟦⟧ ⟨⟩"
# The combining marks that Latin spelling uses, in the alphabets that gflanguages has from CLDR and others.
ACCENTS = r"[\u0300-\u0304\u0306-\u030d\u030f\u0311\u0313\u031b\u0323-\u0329\u032d-\u0331\u1dc4-\u1dc7]"
# Cyrillic, and then Greek. Some are twins only in a word.
TWINS_OF_LATIN = [
    ("aeopcyxkABEKMHOPCTXY", "аеорсухкАВЕКМНОРСТХУ"),
    ("aoviukpxABEZHIKMNOPTYX", "αονιυκρχΑΒΕΖΗΙΚΜΝΟΡΤΥΧ"),
]

HALF_WIDTH_VOICING = "\uff9e\uff9f"
IDEOGRAPH = regex.compile(r"\p{Unified_Ideograph}")


def character_tables() -> CharacterTables:
    styled, shapes = look_alikes.styled_characters(), look_alikes.readings_by_character()
    readings = [row for character in sorted(shapes) for row in shapes[character].items()]
    counts = by_code({character: len(grades) for character, grades in shapes.items()}, torch.int64)
    numbers = {letter: number for number, letter in enumerate(look_alikes.LETTERS, 1)}
    bare = {character: numbers[letter] for character, letter in look_alikes.bare_letters().items()}
    twins = [by_code(dict(zip(*pair, strict=True)), torch.int32, 128) for pair in TWINS_OF_LATIN]
    figures = characters_matching(r"[\p{N}&&\p{Script=Common}]")
    digits = {each: str(digit) for each in figures if (digit := unicodedata.digit(each, -1)) >= 0}
    indicators = characters_matching(r"\p{Regional_Indicator}")
    region_flags = [flag[1:] for flag in emoji.EMOJI_DATA if flag.endswith("\N{CANCEL TAG}")]
    entities = {name[:-1]: ord(text) for name, text in html5.items() if name.endswith(";") and len(text) == 1}
    meanings = {each: word for word, *sequences in rows_of("emoji_meanings.txt") for each in sequences}
    return CharacterTables(
        triggers=triggers(),
        invisible_kinds=invisible_kinds(),
        plain_forms=_plain_forms(),
        font_codes=by_code({character: plain for character, (plain, _) in styled.items()}, torch.int32),
        font_styles=by_code({character: style for character, (_, style) in styled.items()}, torch.int8),
        bidi_classes=_bidi_classes(),
        is_accent=matching(ACCENTS)[:0x1E00].clone(),
        upright_codes=by_code(look_alikes.upright_characters(), torch.int32),
        twin_codes=by_code(look_alikes.TWINS, torch.int32),
        twins_of_latin=torch.cat(twins),
        closing_brackets=by_code({pair[0]: pair[1] for pair in BRACKETS.split()}, torch.int32, 0x3020),
        bare_letters=by_code(bare, torch.int8),
        numerals=by_code(digits, torch.uint8),
        digit_look_alikes=by_code(contact_forms.DIGIT_LOOK_ALIKES, torch.uint8),
        first_shapes=totals_before(counts).int(),
        shape_letters=torch.tensor([numbers[letter] for letter, _ in readings], dtype=torch.int8),
        shape_grades=torch.tensor([grade for _, grade in readings]),
        is_country=torch.tensor([emoji.is_emoji(one + other) for one in indicators for other in indicators]),
        region_flags=table_of_words(region_flags),
        inline_tags=table_of_words(INLINE_TAGS.split()),
        named_entities=table_of_texts(entities),
        emoji_meanings=coded_words_of(meanings),
        link_joints=phrases_of(contact_forms.JOINTS),
        link_joint_lengths=sorted(set(map(len, contact_forms.JOINTS))),
        spoken_joint_count=len(contact_forms.SPOKEN),
        link_schemes=phrases_of(contact_forms.SCHEMES),
        link_endings=table_of_words(contact_forms.FAMILIAR_ENDINGS.split()),
    )


def _bidi_classes() -> Tensor:
    classes = torch.full([chars.BOUNDARY_CODE + 1], bidi.NEUTRAL, dtype=torch.uint8)
    for kind, pattern in bidi.PATTERNS.items():
        classes[matching(pattern)] = kind
    classes[chars.BOUNDARY_CODE] = bidi.PARAGRAPH
    return classes


def _plain_forms() -> Phrases:
    """The ordinary letters that Unicode's second encodings stand for. Shorter forms come first."""
    singles = characters_matching(
        r"[\ufb20-\ufdef\ufe80-\ufefc\U0001ee00-\U0001eeff\uff66-\uff9d\p{Radical}]"
    )
    forms = {form: _composed(form) for form in singles + COMPATIBILITY_IDEOGRAPHS}
    # Half-width jamo stand for those that do not conjoin.
    narrow_jamo = characters_matching(r"[[\uffa1-\uffdc]&&\p{Hangul}]")
    forms |= {form: chr(int(unicodedata.decomposition(form)[-4:], 16)) for form in narrow_jamo}
    # Most variants of radicals have no decomposition.
    for radical in characters_matching(r"\p{Block=CJK_Radicals_Supplement}"):
        for twin in confusables_data.get(radical, []):
            if IDEOGRAPH.match(twin["c"]):
                forms[radical] = twin["c"]
    forms = {form: plain for form, plain in forms.items() if plain != form and plain.isalpha()}

    syllables = [chr(code) for code in range(0xAC00, 0xD7A4)]
    spelled = [unicodedata.normalize("NFD", syllable) for syllable in syllables]
    sequences = spelled + [_composed(jamo[:2]) + jamo[2] for jamo in spelled if len(jamo) > 2]
    sequences += map("".join, product(characters_matching(r"[\p{Katakana}\p{Hiragana}]"), HALF_WIDTH_VOICING))
    forms |= {each: _composed(each) for each in sorted(sequences, key=len) if len(_composed(each)) == 1}
    return phrases_of(forms)


def _composed(text: str) -> str:
    return unicodedata.normalize("NFKC", text)

"""A phone number in words or look-alikes: `five 5 five O1O ⑨` reads `5550109`. Off by default.

Left alone: numbers of fewer than seven digits, and those that are all plain digits.
"""

import unicodedata
from typing import Final

import torch

from normalizer.defenses.base import FinalDefense
from normalizer.model import chars
from normalizer.model.batch import Batch
from normalizer.model.changes import History
from normalizer.model.hashing import TextHashes, look_up
from normalizer.model.lexicon import Lexicon
from normalizer.model.tensors import (
    at,
    between,
    filled,
    find,
    following,
    in_group_with,
    near,
    previous,
    runs,
    spread,
    sum_by,
    totals_before,
)
from normalizer.tables.characters import folding
from normalizer.tables.hash_tables import hashes_of, table_of
from normalizer.tables.materials import Materials
from normalizer.tables.unicode import by_code, characters_matching
from normalizer.triage.addresses import is_in_address

LOOK_ALIKES = {"0": "OoОоΟο", "1": "lI", "2": "Z", "3": "З", "5": "S", "6": "б", "8": "B"}


class Digits(FinalDefense):
    FEWEST_DIGITS: Final[int] = 7
    # Room for a keycap's marks and ` - `.
    WIDEST_GAP: Final[int] = 5

    def __init__(self, materials: Materials) -> None:
        super().__init__("digits", reads_every_post=True)
        names = {
            name.translate(folding()): ord(str(digit))
            for language in materials.words.languages
            for digit, forms in enumerate(language.digits.split())
            for name in forms.split("/")
        }
        self.names = table_of(hashes_of(list(names)), torch.tensor(list(names.values()), dtype=torch.int64))
        numerals = {
            character: ord(str(digit))
            for character in characters_matching(r"[\p{N}&&\p{Script=Common}]")
            if (digit := unicodedata.digit(character, -1)) >= 0
        }
        self.numerals = by_code(numerals, torch.uint8)
        self.look_alikes = by_code(
            {form: ord(digit) for digit, forms in LOOK_ALIKES.items() for form in forms}, torch.uint8
        )

    def forward(self, batch: Batch, lexicon: Lexicon, history: History) -> None:
        numerals = near(self.numerals, batch.codes)
        digits = numerals + near(self.look_alikes, batch.codes)
        starts, ends = runs(batch.has(chars.LETTER | chars.APOSTROPHE) | (numerals > 0))
        if starts.size(0) == 0:
            return
        named = look_up(self.names, TextHashes(at(batch.alphabet.folded, batch.codes)).of(starts, ends))
        is_drawn = between(totals_before(digits > 0), starts, ends) == ends - starts
        is_drawn &= between(totals_before(numerals > 0), starts, ends) > 0
        counts = torch.where(is_drawn, ends - starts, named.clamp_max(1))
        is_plain = between(totals_before(batch.has(chars.DIGIT)), starts, ends) == ends - starts
        is_plain &= ~batch.has_at(ends, chars.INVISIBLE | chars.MARK)

        posts = batch.posts_at(starts)
        continues = (
            (previous(counts) > 0)
            & (counts > 0)
            & (starts - previous(ends) <= self.WIDEST_GAP)
            & (posts == previous(posts, -1))
        )
        numbers = (~continues).cumsum(0) - 1
        is_chosen = at(sum_by(numbers, counts, starts.size(0)) >= self.FEWEST_DIGITS, numbers)
        is_chosen &= in_group_with(numbers, ~is_plain, starts.size(0)) & ~is_in_address(
            batch, starts, lexicon
        )
        is_chosen = ~in_group_with(numbers, ~is_chosen, starts.size(0))

        rows, positions = spread(starts, counts * is_chosen)
        codes = torch.where(at(is_drawn, rows), at(digits, positions).long(), at(named, rows))
        firsts, lasts = find(is_chosen & ~continues), find(is_chosen & ~following(continues))
        ends = at(ends, lasts)
        for _ in range(2):  # the last keycap's selector and mark
            ends = ends + batch.has_at(ends, chars.INVISIBLE | chars.MARK)
        lengths = between(totals_before(counts), firsts, lasts + 1)
        batch.replace(at(starts, firsts), ends, codes, lengths, filled(firsts, self.bit))

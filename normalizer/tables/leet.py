"""The forms of leetspeak, from `data/leet.txt` and the operator's own readings."""

from collections import defaultdict
from typing import TYPE_CHECKING

import torch
from torch import Tensor

from normalizer.model.hashing import HashTable
from normalizer.model.parameters import LeetspeakCosts
from normalizer.model.tensors import totals_before
from normalizer.tables.data_files import rows_of
from normalizer.tables.hash_tables import table_of_words
from normalizer.tables.unicode import by_code

if TYPE_CHECKING:
    from normalizer.tables.materials import WordList

USUAL, OCCASIONAL, LETTERS = range(3)


def general_forms() -> list[tuple[str, str, int]]:
    forms = []
    for letter, *row in rows_of("leet.txt"):
        usual_count = row.index(";") if ";" in row else len(row)
        forms += [(form, letter, USUAL) for form in row[:usual_count]]
        forms += [
            (form, letter, LETTERS if form.isalpha() else OCCASIONAL) for form in row[usual_count + 1 :]
        ]
    # In most fonts a small L and a capital I are one stroke, so a form of the one can be the other.
    strokes = [form for form, letter, _ in forms if letter == "l" and len(form) == 1 and not form.isalpha()]
    return [(form, "i", OCCASIONAL) for form in strokes] + forms


def nearest_letters() -> dict[str, str]:
    singles = [(form, letter) for form, letter, cost in general_forms() if len(form) == 1 and cost == USUAL]
    return dict(reversed(singles))


def tables(
    listed: "WordList", extra_readings: list[tuple[str, str]], prices: LeetspeakCosts
) -> tuple[Tensor, HashTable, Tensor, Tensor, int]:
    """Which code points open a form; the forms' prefixes, and their first rows; the rows; the longest.

    A row is a letter, its cost, and a bit for each language in which it holds.
    """
    everywhere = (1 << len(listed.languages)) - 1
    extra = [
        (cased, letter, USUAL)
        for form, letter in extra_readings
        for cased in (form, form.lower(), form.upper())
    ]
    entries = [(form, letter, kind, everywhere) for form, letter, kind in general_forms() + extra]
    entries += [
        (form, letter, LETTERS if form.isalpha() else USUAL, 1 << number)
        for number, language in enumerate(listed.languages)
        for letter, own_forms in language.substitutions.items()
        for form in own_forms.split()
    ]
    costs = (prices.usual_form, prices.occasional_form, prices.letters_form)
    readings: dict[str, dict[tuple[int, int], int]] = defaultdict(dict)
    for form, letter, kind, languages in entries:
        for length in range(1, len(form)):
            readings.setdefault(form[:length], {})
        readings[form][listed.number(letter), languages] = costs[kind]
    rows = [row for costs in readings.values() for row in costs.items()]
    return (
        # Every code past the table reads its last entry, so that one opens no form.
        by_code({form[0]: 1 for form in readings}, torch.bool, max(ord(form[0]) for form in readings) + 2),
        table_of_words(list(readings)),
        totals_before(torch.tensor([0, *map(len, readings.values())])),
        torch.tensor([[letter, cost, languages] for (letter, languages), cost in rows]).t().contiguous(),
        max(map(len, readings)),
    )

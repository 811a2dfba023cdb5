"""What a word-level defense proposes. All three are tables with one row for each proposal."""

from typing import NamedTuple

from torch import Tensor

from normalizer.model.tensors.ranges import at, filled, joined_columns, nothing


class Readings(NamedTuple):
    """The range may be this letter."""

    starts: Tensor
    ends: Tensor
    letters: Tensor
    costs: Tensor
    defenses: Tensor


class Skips(NamedTuple):
    """The character may be nothing."""

    positions: Tensor
    costs: Tensor
    defenses: Tensor


class Candidates(NamedTuple):
    """The range may be this word. The cost includes the word's own."""

    starts: Tensor
    ends: Tensor
    words: Tensor
    costs: Tensor
    defenses: Tensor


def letter_readings(starts: Tensor, ends: Tensor, letters: Tensor, costs: Tensor, defense: int) -> Readings:
    return Readings(starts, ends, letters.long(), costs.long(), filled(starts, defense))


def no_readings() -> Readings:
    none = nothing()
    return Readings(none, none, none, none, none)


def no_candidates() -> Candidates:
    none = nothing()
    return Candidates(none, none, none, none, none)


def concatenate(parts: list[Readings]) -> Readings:
    starts, ends, letters, costs, defenses = joined_columns([list(part) for part in parts])
    return Readings(starts, ends, letters, costs, defenses)


def select_readings(readings: Readings, rows: Tensor) -> Readings:
    starts, ends, letters, costs, defenses = readings
    return Readings(at(starts, rows), at(ends, rows), at(letters, rows), at(costs, rows), at(defenses, rows))


def concatenate_candidates(parts: list[Candidates]) -> Candidates:
    starts, ends, words, costs, defenses = joined_columns([list(part) for part in parts])
    return Candidates(starts, ends, words, costs, defenses)


def select_candidates(candidates: Candidates, rows: Tensor) -> Candidates:
    starts, ends, words, costs, defenses = candidates
    return Candidates(at(starts, rows), at(ends, rows), at(words, rows), at(costs, rows), at(defenses, rows))

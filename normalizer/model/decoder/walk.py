"""Turns letter readings into candidate words, by walking the trie from many positions at once."""

import torch
from torch import Tensor

from normalizer.model.decoder.budget import Budget, cheapest_few
from normalizer.model.decoder.readings import Candidates, Readings, select_readings
from normalizer.model.decoder.skipping import Skipping
from normalizer.model.decoder.spans import Spans
from normalizer.model.lexicon import costs
from normalizer.model.lexicon.lexicon import LexiconIndex, Trie, cost_of, every_child, step
from normalizer.model.schema import parameters
from normalizer.model.tensors.ranges import (
    at,
    find,
    holds_anywhere,
    indexes_below,
    joined_columns,
    marked,
    nothing,
    previous,
    spread,
    sum_by,
    totals_before,
)
from normalizer.model.text import chars


def walk(
    spans: Spans,
    index: LexiconIndex,
    readings: Readings,
    skipping: Skipping,
    may_part: Tensor,
    budget: Budget,
) -> Candidates:
    text, trie = spans.text, index.trie
    readings = _usable(spans, readings)
    # In a row of one sign, the first are read and the rest skipped. Every other choice spells the same.
    is_echo = (text.codes == previous(text.codes)) & ~text.has(chars.SOLID)
    is_echo = at(is_echo, readings.starts) & (readings.ends - readings.starts == 1)
    first_moves, move_counts, moves = _moves(readings, is_echo, skipping, text.size())
    move_letters = moves.letters.int()
    is_wildcard = readings.letters == costs.ANY_LETTER
    has_wildcards = holds_anywhere(is_wildcard)
    has_term_readings = holds_anywhere(readings.defenses >= costs.TERMS_ONLY)

    # The live paths. Each is a range that has been read as the way to a trie node.
    is_opener = at(may_part, readings.starts) & ~is_echo
    if has_wildcards:
        is_opener &= ~is_wildcard | text.has_at(readings.starts - 1, chars.SPACE | chars.OPENER)
    openers = find(is_opener)
    starts, ends, letters, spent, defenses = select_readings(readings, openers)
    roots = at(index.owners, at(spans.languages, starts)).int() + 1
    nodes, rows = _children(trie, roots, letters.int(), defenses, has_wildcards, False)
    if rows is not None:
        starts, ends, spent, defenses = (
            at(starts, rows),
            at(ends, rows),
            at(spent, rows),
            at(defenses, rows),
        )
    beams = parameters.PATHS_PER_CHARACTER * text.lengths() + parameters.SPARE_PATHS
    step_counts = move_counts
    if has_wildcards:
        # Far fewer letters lead on to a term than to any word.
        weights = torch.where(moves.defenses < costs.TERMS_ONLY, parameters.WILDCARD_STEPS, 1)
        step_counts = move_counts + sum_by(
            moves.starts, weights * (moves.letters == costs.ANY_LETTER), text.size()
        )
    paths = [[starts, ends, nodes, spent, defenses]]
    for length in range(1, parameters.LONGEST_WORD):
        going = budget.affordable(starts, at(step_counts, ends))
        if going is not None:
            starts, ends, nodes = at(starts, going), at(ends, going), at(nodes, going)
            spent, defenses = at(spent, going), at(defenses, going)
        parents, taken = spread(at(first_moves, ends), at(move_counts, ends))
        defenses = at(defenses, parents).bitwise_or_(at(moves.defenses, taken))
        spent = at(spent, parents).add_(at(moves.costs, taken))
        nodes, rows = _children(
            trie, at(nodes, parents), at(move_letters, taken), defenses, has_wildcards, has_term_readings
        )
        # The dead node is over every budget.
        outlook = (spent if rows is None else at(spent, rows)) + at(trie.best_costs, nodes)
        alive = find(outlook <= parameters.BUDGET + parameters.BUDGET_PER_LETTER * length)
        if alive.size(0) == 0:
            break
        # `alive` indexes the children, and `made` the moves that led to them.
        made = alive if rows is None else at(rows, alive)
        starts = at(starts, at(parents, made))
        if alive.size(0) > parameters.SPARE_PATHS:
            placed = cheapest_few(spans, starts, at(outlook, alive), beams)
            if placed is not None:
                alive, made, starts = at(alive, placed), at(made, placed), at(starts, placed)
        ends, nodes = at(moves.ends, at(taken, made)), at(nodes, alive)
        spent, defenses = at(spent, made), at(defenses, made)
        paths.append([starts, ends, nodes, spent, defenses])

    starts, ends, nodes, spent, defenses = joined_columns(paths)
    word_ids = at(trie.words, nodes)
    whole = find(word_ids * at(may_part, ends))
    word_ids = at(word_ids, whole).long()
    prices = at(spent, whole) + cost_of(spans.lexicon, word_ids)
    return Candidates(at(starts, whole), at(ends, whole), word_ids, prices, at(defenses, whole))


def _usable(spans: Spans, readings: Readings) -> Readings:
    """In order of their starts, without those in a row of symbols too long to be part of a word."""
    rows = find(at(spans.gap_ends - spans.gap_starts <= parameters.LONGEST_SYMBOL_RUN, readings.starts))
    return select_readings(readings, at(rows, at(readings.starts, rows).int().sort(stable=True)[1]))


def _children(
    trie: Trie, nodes: Tensor, letters: Tensor, defenses: Tensor, has_wildcards: bool, prunes: bool
) -> tuple[Tensor, Tensor | None]:
    """The nodes that these lead to by these letters; and, if any led to several, the row of each.

    With `prunes`, a path that may only become a term dies once it cannot.
    """
    children = step(trie, nodes, letters)
    if prunes:
        children.mul_(at(trie.leads_to_term, children) | (defenses < costs.TERMS_ONLY))
    wild = find(letters == costs.ANY_LETTER) if has_wildcards else nothing()
    if wild.size(0) == 0:
        return children, None
    guessed, guesses = every_child(trie, at(nodes, wild), at(defenses, wild) >= costs.TERMS_ONLY)
    return torch.cat([children, guesses]), torch.cat([indexes_below(nodes.size(0)), at(wild, guessed)])


def _moves(
    readings: Readings, is_echo: Tensor, skipping: Skipping, size: int
) -> tuple[Tensor, Tensor, Readings]:
    """A move skips any separators and reads one letter. Returns their rows by position, and them."""
    readings_before = totals_before(torch.bincount(readings.starts, minlength=size))
    firsts = readings_before[:-1]
    counts = (at(readings_before, skipping.reach + 1) - firsts) * marked(readings.ends, size)
    origins, rows = spread(firsts, counts)
    kept = find(~at(is_echo, rows) | (at(readings.starts, rows) == origins))
    origins, rows = at(origins, kept), at(rows, kept)
    counts = torch.bincount(origins, minlength=size)
    starts, ends, letters, prices, defenses = select_readings(readings, rows)
    prices = prices + skipping.cost(origins, starts)
    defenses = defenses | skipping.defenses_in(origins, starts)
    return totals_before(counts)[:-1], counts, Readings(origins, ends, letters, prices, defenses)

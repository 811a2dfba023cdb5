"""Turns letter readings into candidate words, by walking the trie from many positions at once."""

from typing import Final

import torch
from torch import Tensor, nn

from normalizer.decoder import costs
from normalizer.decoder.readings import Candidates, Readings, select_readings
from normalizer.decoder.skipping import Skipping
from normalizer.model.lexicon import Lexicon, Trie, cost_of, step
from normalizer.model.tensors import at, expand, find, marked, owners, totals_before


class Walk(nn.Module):
    LONGEST_WORD: Final[int] = 24
    # A path ends once even its best word would cost more than an unknown word of its length.
    BUDGET: Final[int] = 175
    BUDGET_PER_LETTER: Final[int] = 20

    def forward(
        self,
        readings: Readings,
        skipping: Skipping,
        may_start: Tensor,
        may_guess_start: Tensor,
        lexicon: Lexicon,
    ) -> Candidates:
        trie = lexicon.trie
        readings = select_readings(readings, readings.starts.int().sort(stable=True)[1])
        first_moves, move_counts, moves = self._moves(readings, skipping, may_start.size(0))
        move_letters = moves.letters.int()
        has_wildcards = bool((readings.letters == costs.ANY_LETTER).any())

        # The live paths. Each is a range that has been read as the way to a trie node.
        openers = find(
            at(may_start, readings.starts)
            & (at(may_guess_start, readings.starts) | (readings.letters != costs.ANY_LETTER))
        )
        roots = torch.ones_like(openers, dtype=torch.int32)
        rows, nodes = self._children(trie, roots, at(readings.letters, openers).int(), has_wildcards)
        starts, ends, _letters, spent, defenses = select_readings(readings, at(openers, rows))
        paths = [[starts, ends, nodes, spent, defenses]]
        for length in range(1, self.LONGEST_WORD):
            counts = at(move_counts, ends)
            parents, taken = owners(counts), expand(at(first_moves, ends), counts)
            rows, nodes = self._children(trie, at(nodes, parents), at(move_letters, taken), has_wildcards)
            if rows.size(0) == 0:
                break
            parents, taken = at(parents, rows), at(taken, rows)
            spent = at(spent, parents) + at(moves.costs, taken)
            defenses = at(defenses, parents) | at(moves.defenses, taken)
            is_affordable = (
                spent + at(trie.best_costs, nodes) <= self.BUDGET + self.BUDGET_PER_LETTER * length
            )
            alive = find(is_affordable & (at(trie.leads_to_term, nodes) | (defenses < costs.TERMS_ONLY)))
            nodes, spent, defenses = at(nodes, alive), at(spent, alive), at(defenses, alive)
            starts, ends = at(starts, at(parents, alive)), at(moves.ends, at(taken, alive))
            paths.append([starts, ends, nodes, spent, defenses])

        starts, ends, nodes, spent, defenses = [
            torch.cat([path[column] for path in paths]) for column in range(5)
        ]
        word_ids = at(trie.words, nodes)
        whole = find(word_ids)
        word_ids = at(word_ids, whole).long()
        prices = at(spent, whole) + cost_of(lexicon, word_ids)
        return Candidates(at(starts, whole), at(ends, whole), word_ids, prices, at(defenses, whole))

    def _children(
        self, trie: Trie, nodes: Tensor, letters: Tensor, has_wildcards: bool
    ) -> tuple[Tensor, Tensor]:
        """The nodes that these lead to by these letters, and the row that each came from."""
        children = step(trie, nodes, letters)
        rows = find(children)
        children = at(children, rows)
        if not has_wildcards:
            return rows, children
        wild = find(letters == costs.ANY_LETTER)
        if wild.size(0) == 0:
            return rows, children
        nodes = at(nodes, wild)
        firsts = at(trie.first_children, nodes).long()
        counts = at(trie.first_children, nodes + 1) - firsts
        return torch.cat([rows, at(wild, owners(counts))]), torch.cat(
            [children, expand(firsts, counts).int()]
        )

    def _moves(self, readings: Readings, skipping: Skipping, size: int) -> tuple[Tensor, Tensor, Readings]:
        """A move skips any separators and reads one letter. Returns their ranges by position, and the moves."""
        readings_before = totals_before(torch.bincount(readings.starts, minlength=size))
        firsts = readings_before[:-1]
        counts = (at(readings_before, skipping.reach + 1) - firsts) * marked(readings.ends, size)
        origins = owners(counts)
        starts, ends, letters, prices, defenses = select_readings(readings, expand(firsts, counts))
        prices = prices + skipping.cost(origins, starts)
        defenses = defenses | skipping.defenses_in(origins, starts)
        return totals_before(counts)[:-1], counts, Readings(origins, ends, letters, prices, defenses)

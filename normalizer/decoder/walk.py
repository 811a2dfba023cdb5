"""Turns letter readings into candidate words, by walking the trie from many positions at once."""

from typing import Final

import torch
from torch import Tensor, nn

from normalizer.decoder import costs
from normalizer.decoder.readings import Candidates, Readings, select_readings
from normalizer.decoder.skipping import Skipping
from normalizer.model.lexicon import Lexicon, cost_of, step
from normalizer.model.tensors import at, expand, find, has, marked, owners, totals_before


class Walk(nn.Module):
    LONGEST_WORD: Final[int] = 24
    # A path ends once even its best word would cost more than an unknown word of its length.
    BUDGET: Final[int] = 175
    BUDGET_PER_LETTER: Final[int] = 25

    def forward(
        self, readings: Readings, skipping: Skipping, may_start: Tensor, lexicon: Lexicon
    ) -> Candidates:
        readings = select_readings(readings, readings.starts.int().sort(stable=True)[1])
        first_moves, move_counts, moves = self._moves(readings, skipping, may_start.size(0))
        trie = lexicon.trie

        # The live paths. Each is a range that has been read as the way to a trie node.
        starts, ends, letters, spent, defenses = select_readings(
            readings, find(at(may_start, readings.starts))
        )
        nodes = step(trie, torch.ones_like(starts, dtype=torch.int32), letters.int())
        move_letters = moves.letters.int()
        paths: list[list[Tensor]] = []
        for length in range(1, self.LONGEST_WORD + 1):
            paths.append([starts, ends, nodes, spent, defenses])
            if nodes.size(0) == 0:
                break
            counts = at(move_counts, ends)
            parents, taken = owners(counts), expand(at(first_moves, ends), counts)
            nodes = step(trie, at(nodes, parents), at(move_letters, taken))
            spent = at(spent, parents) + at(moves.costs, taken)
            defenses = at(defenses, parents) | at(moves.defenses, taken)
            is_affordable = (
                spent + at(trie.best_costs, nodes) <= self.BUDGET + self.BUDGET_PER_LETTER * length
            )
            is_allowed = at(trie.leads_to_term, nodes) | ~has(defenses, costs.TERMS_ONLY)
            alive = find(is_affordable & is_allowed)
            nodes, spent, defenses = at(nodes, alive), at(spent, alive), at(defenses, alive)
            starts, ends = at(starts, at(parents, alive)), at(moves.ends, at(taken, alive))

        columns = [torch.cat([path[column] for path in paths]) for column in range(5)]
        word_ids = at(trie.words, columns[2])
        whole = find(word_ids)
        word_ids = at(word_ids, whole).long()
        spent = at(columns[3], whole) + cost_of(lexicon, word_ids)
        return Candidates(
            at(columns[0], whole), at(columns[1], whole), word_ids, spent, at(columns[4], whole)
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

"""Chooses among the candidate words, by their own costs, their neighbours and the doubts."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from normalizer.catalog import MOST_DEFENSES
from normalizer.model.decoder.junctions import Junctions
from normalizer.model.decoder.lattice import Lattice
from normalizer.model.decoder.proposers import CutDefense, GuessDefense, WordDefense, bits_of, of_kind
from normalizer.model.decoder.readings import Candidates, concatenate_candidates, select_candidates
from normalizer.model.decoder.spans import Spans
from normalizer.model.lexicon import costs, words
from normalizer.model.lexicon.lexicon import has_trait, pair_costs
from normalizer.model.schema import doubts, parameters
from normalizer.model.schema.tables import Tables
from normalizer.model.tensors.ranges import (
    at,
    filled,
    find,
    following,
    has,
    last_true,
    marked,
    previous,
    set_bits,
    spread,
    sum_by,
    sum_over,
)
from normalizer.model.text import chars
from normalizer.model.triage.scorer import Scorer


class Path(NamedTuple):
    """The chosen words in order, each span's closing boundary among them."""

    chosen: Candidates  # both words at a missing space have its defense
    gap_starts: Tensor  # where the word before ended
    needs_space: Tensor
    costs: Tensor  # of each word in its place, with its doubts
    # [word, 3]: how much dearer in its place the same range is as typed, as another word, as an innocent one.
    margins: Tensor


def keeping(path: Path, is_kept: Tensor) -> Path:
    """The path with only the repairs of these words."""
    starts, ends, word_ids, prices, defenses = path.chosen
    chosen = Candidates(starts, ends, word_ids, prices, defenses * is_kept)
    return Path(chosen, path.gap_starts, path.needs_space & is_kept, path.costs, path.margins)


def is_deliberate(spans: Spans, starts: Tensor, ends: Tensor) -> Tensor:
    """Whether each range holds more than letters of its own script: a mask, a digit, a gap, a look-alike.

    A letter three times in a row is no slip either.
    """
    is_double = spans.folded == previous(spans.folded)
    is_odd = ~spans.text.has(chars.OWN_SCRIPT | chars.MARK | chars.APOSTROPHE) | is_double & previous(
        is_double
    )
    return sum_over(is_odd, starts, ends) > 0


class Problem(NamedTuple):
    """All that the cheapest path depends on, but for the size of the doubts."""

    candidates: Candidates
    lattice: Lattice
    edge_costs: Tensor
    merges: Tensor  # the edges that lack a space
    # By use of a defense, first by a candidate and then by such an edge.
    users: Tensor  # the candidate
    doubts_met: Tensor


class Search(nn.Module):
    def __init__(self, tables: Tables, defenses: Sequence[WordDefense]) -> None:
        super().__init__()
        self.doubts, self.unit = tables.doubts, Scorer.VALUE_UNIT
        self.junctions = Junctions()
        self.disguises = torch.zeros(MOST_DEFENSES, dtype=torch.int64)
        for defense in defenses:
            self.disguises[defense.bit.bit_length() - 1] = defense.disguise
        self.guessers = bits_of(of_kind(defenses, GuessDefense))
        [cutter] = of_kind(defenses, CutDefense)
        self.missing_space_cost = cutter.missing_space
        self.cutter, self.cutter_slot = cutter.bit, cutter.bit.bit_length() - 1

    def problem(self, spans: Spans, proposed: Candidates, enabled: int) -> Problem:
        exits = spans.text.boundaries[1:]
        zeros = torch.zeros_like(exits)
        candidates = self._n_best(
            concatenate_candidates([proposed, Candidates(exits, exits, zeros, zeros, zeros)])
        )
        starts, ends, word_ids, _, defenses = candidates
        lattice = Lattice(spans.text.boundaries, spans.span_indexes, spans.gap_ends, candidates)
        missing_space_cost = self.missing_space_cost if enabled & self.cutter != 0 else costs.IMPOSSIBLE
        edge_costs, merges = self.junctions(spans, candidates, lattice, missing_space_cost)

        is_term = has_trait(spans.lexicon, word_ids, words.SENSITIVE) & ~has(defenses, self.guessers)
        is_term &= is_deliberate(spans, starts, ends)
        is_unlisted = (word_ids < words.POSSESSIVE) & (word_ids != words.NUMBER)
        kinds = doubts.TERM * is_term + doubts.UNLISTED * is_unlisted
        lefts, rights = at(lattice.sources, merges), at(lattice.targets, merges)
        is_rare = at(spans.lexicon.costs, word_ids) > parameters.EVERYDAY_PART_COST
        merge_kinds = doubts.COINAGE * (at(is_rare, lefts) | at(is_rare, rights))
        merge_kinds.masked_fill_(at(is_term, lefts) | at(is_term, rights), doubts.TERM)

        users, used = set_bits(defenses)
        used, all_users = torch.cat([used, filled(merges, self.cutter_slot)]), torch.cat([users, rights])
        # A word that spans several tokens has the mean odds of its first and its last.
        tokens = at(spans.token_indexes, torch.cat([at(starts, all_users), at(ends, all_users) - 1]))
        odds = at(self._odds(spans), tokens * doubts.DISGUISES + at(self.disguises, used).repeat(2))
        levels = (odds.view(2, -1).sum(0) // (2 * self.unit) - doubts.LEAST_ODDS).clamp_(0, doubts.LEVELS - 1)
        rows = used * doubts.KINDS + torch.cat([at(kinds, users), merge_kinds])
        return Problem(candidates, lattice, edge_costs, merges, users, rows * doubts.LEVELS + levels)

    def _odds(self, spans: Spans) -> Tensor:
        """By token and disguise. One odd word in a post is probably a name, and five are an attack."""
        passages, is_likely = at(spans.passages, spans.tokens.starts), spans.odds >= 0
        likely = spans.odds.new_zeros([spans.passage_count(), doubts.DISGUISES])
        others = likely.index_add_(0, passages, is_likely.long()).sub_(1).clamp_(0, doubts.MOST_OTHERS)
        return spans.odds.add(at(others, passages), alpha=self.unit).view(-1)

    def forward(self, spans: Spans, problem: Problem) -> Path:
        candidates, lattice = problem.candidates, problem.lattice
        edges, prices, surcharges = self.cheapest(problem)
        rows = at(lattice.targets, edges)
        starts, ends, word_ids, own_costs, defenses = select_candidates(candidates, rows)
        needs_space = at(marked(problem.merges, prices.size(0)), edges)
        defenses |= self.cutter * (needs_space | following(needs_space))
        return Path(
            Candidates(starts, ends, word_ids, own_costs, defenses),
            at(lattice.ends, at(lattice.sources, edges)),
            needs_space,
            at(prices, edges),
            self._margins(spans, candidates, candidates.costs + surcharges, rows),
        )

    def cheapest(self, problem: Problem) -> tuple[Tensor, Tensor, Tensor]:
        """The edges of the best paths, the costs of all edges, and each candidate's doubts."""
        _, lattice, edge_costs, merges, users, doubts_met = problem
        met = at(self.doubts, doubts_met)
        surcharges = sum_by(users, met[: users.size(0)], lattice.first_entry)
        prices = (
            at(surcharges, lattice.targets).add_(edge_costs).scatter_add_(0, merges, met[users.size(0) :])
        )
        return lattice.cheapest_edges(prices), prices, surcharges

    def _margins(self, spans: Spans, candidates: Candidates, prices: Tensor, rows: Tensor) -> Tensor:
        """`rows` are the chosen candidates. Only the repaired ones get margins."""
        repaired = find(at(candidates.defenses, rows))
        ranges = (candidates.starts << 16) + candidates.ends - candidates.starts
        own_ranges = at(ranges, at(rows, repaired))
        firsts = torch.searchsorted(ranges, own_ranges)
        places, rivals = spread(firsts, torch.searchsorted(ranges, own_ranges, right=True) - firsts)
        places = at(repaired, places)

        # A span's first word comes after the exit of another span, which is no word.
        chosen_words, rival_words = at(candidates.words, rows), at(candidates.words, rivals)
        word_ids = torch.cat([rival_words, at(previous(chosen_words), places), at(chosen_words, places + 1)])
        own = torch.arange(rivals.size(0))
        pairs = pair_costs(
            spans.lexicon,
            word_ids,
            torch.cat([own + own.size(0), own]),
            torch.cat([own, own + 2 * own.size(0)]),
        )
        scores = at(prices, rivals) + pairs.view(2, -1).sum(0)
        is_own = rivals == at(rows, places)
        scores -= at(sum_by(places, scores * is_own, rows.size(0)), places)

        is_other = rival_words != at(chosen_words, places)
        is_typed = at(candidates.defenses, rivals) == 0
        is_repair = is_other & ~is_typed
        kinds = torch.stack(
            [is_typed, is_repair, is_repair & ~has_trait(spans.lexicon, rival_words, words.SENSITIVE)], 1
        )
        margins = torch.full([rows.size(0), 3], parameters.WIDEST_MARGIN, dtype=torch.int64)
        scores = scores.unsqueeze(1).masked_fill(~kinds, parameters.WIDEST_MARGIN)
        return margins.scatter_reduce_(0, places.unsqueeze(1).expand_as(scores), scores, "amin")

    def _n_best(self, candidates: Candidates) -> Candidates:
        """The candidates in order of their starts, without the hopeless and the repeated."""
        length_bits, cost_bits = 16, 12
        ranges = (candidates.starts << length_bits) + candidates.ends - candidates.starts
        keys, order = ((ranges << cost_bits) + candidates.costs.clamp(0, (1 << cost_bits) - 1)).sort(
            stable=True
        )
        ranges = keys >> cost_bits
        leaders = last_true(ranges != previous(ranges, -1))
        is_close = (torch.arange(keys.size(0)) - leaders < parameters.N_BEST) & (
            keys - at(keys, leaders) <= parameters.BEAM
        )
        # Doubt may yet rule out every repair, so the text as typed always stays in the race.
        is_as_typed = at(candidates.defenses, order) == 0
        word_ids = at(candidates.words, order)
        is_repeat = (
            (keys == previous(keys, -1))
            & (word_ids == previous(word_ids))
            & (is_as_typed == previous(is_as_typed))
        )
        return select_candidates(candidates, at(order, find((is_close | is_as_typed) & ~is_repeat)))

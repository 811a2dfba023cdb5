"""Chooses among the candidate words, by their own costs, their neighbours and the passage's evidence."""

from typing import Final, NamedTuple

import torch
from torch import Tensor, nn

from normalizer.catalog import mask_of
from normalizer.decoder import costs
from normalizer.decoder.evidence import Evidence, uses_of
from normalizer.decoder.gaps import Gaps
from normalizer.decoder.lattice import Lattice
from normalizer.decoder.readings import Candidates, concatenate_candidates, select_candidates
from normalizer.decoder.spans import Spans
from normalizer.model import chars, words
from normalizer.model.lexicon import has_trait, pair_costs
from normalizer.model.tensors import at, between, find, last_true, previous, sum_by, totals_before


class Path(NamedTuple):
    """The chosen words in order, each span's closing boundary among them."""

    chosen: Candidates
    gap_starts: Tensor  # where the word before ended
    needs_space: Tensor


class Search(nn.Module):
    READINGS: Final[int] = 3
    # Of the words for one range, only the best few are worth their edges.
    MOST_RIVALS: Final[int] = 6
    BEAM: Final[int] = 70
    # A sensitive term meets this share of the doubt, in percent.
    SENSITIVE_SHARE: Final[int] = 25

    def __init__(self, doubts: dict[int, int], missing_space_cost: int) -> None:
        super().__init__()
        self.gaps = Gaps()
        self.evidence = Evidence(doubts)
        self.missing_space_cost = missing_space_cost
        self.merged_words = mask_of(["merged_words"])
        self.merged_words_index = self.merged_words.bit_length() - 1

    def forward(self, spans: Spans, proposed: Candidates, enabled: int) -> Path:
        lexicon = spans.lexicon
        exits = spans.text.boundaries[1:]
        unknown = torch.zeros_like(exits)
        candidates = self._best_rivals(
            concatenate_candidates([proposed, Candidates(exits, exits, unknown, unknown, unknown)])
        )
        lattice = Lattice(spans, candidates)
        edge_costs, merges = self._edge_costs(spans, candidates, lattice, enabled)

        passages = at(spans.passages, candidates.starts)
        is_sensitive = has_trait(lexicon, candidates.words, words.SENSITIVE)
        shares = 100 - (100 - self.SENSITIVE_SHARE) * is_sensitive
        users, used = uses_of(candidates.defenses, self.evidence.defense_count)
        use_slots = at(passages, users) * self.evidence.defense_count + used
        merge_sources, merge_targets = at(lattice.sources, merges), at(lattice.targets, merges)
        merge_slots = at(passages, merge_targets) * self.evidence.defense_count + self.merged_words_index
        merge_shares = torch.minimum(at(shares, merge_sources), at(shares, merge_targets))
        merge_bits = torch.zeros_like(edge_costs).index_fill_(0, merges, self.merged_words)

        doubts = self.evidence.opening(spans)
        edges = merges[:0]
        for reading in range(self.READINGS):
            surcharges = sum_by(users, at(doubts, use_slots), passages.size(0)) * shares // 100
            prices = edge_costs + at(surcharges, lattice.targets)
            edges = lattice.cheapest_edges(
                prices.scatter_add_(0, merges, at(doubts, merge_slots) * merge_shares // 100)
            )
            if reading + 1 < self.READINGS:
                chosen = at(lattice.targets, edges)
                # An unknown word's tail follows from the evidence, and is none itself.
                is_word = at(candidates.words, chosen) >= words.POSSESSIVE
                defenses = at(candidates.defenses, chosen) * is_word | at(merge_bits, edges)
                doubts = self.evidence(spans, at(passages, chosen), defenses)

        chosen_words = select_candidates(candidates, at(lattice.targets, edges))
        return Path(chosen_words, at(lattice.ends, at(lattice.sources, edges)), at(merge_bits, edges) > 0)

    def _best_rivals(self, candidates: Candidates) -> Candidates:
        """The candidates in order of their starts, without the hopeless and the repeated."""
        ranges = (candidates.starts << 11) + candidates.ends - candidates.starts
        keys, order = ((ranges << 14) + candidates.costs.clamp(0, (1 << 14) - 1)).sort(stable=True)
        rows = torch.arange(keys.size(0))
        leaders = last_true((keys >> 14) != previous(keys >> 14, -1))
        is_close = (rows - leaders < self.MOST_RIVALS) & (keys - at(keys, leaders) <= self.BEAM)
        word_ids = at(candidates.words, order)
        is_repeat = (keys == previous(keys, -1)) & (word_ids == previous(word_ids))
        # Doubt may yet rule out every repair, so the text as typed always stays in the race.
        is_as_typed = at(candidates.defenses, order) == 0
        is_repeat &= is_as_typed == previous(is_as_typed)
        return select_candidates(candidates, at(order, find((is_close | is_as_typed) & ~is_repeat)))

    def _edge_costs(
        self, spans: Spans, candidates: Candidates, lattice: Lattice, enabled: int
    ) -> tuple[Tensor, Tensor]:
        """The cost of each edge and of the word that it leads to, and the edges that lack a space."""
        text, lexicon = spans.text, spans.lexicon
        sources, targets = lattice.sources, lattice.targets
        leaving_costs, parts_words, tight_costs = self.gaps(spans)
        # Charging for what is left between words is the same as crediting what a word takes in.
        own_costs = candidates.costs - between(
            totals_before(leaving_costs), candidates.starts, candidates.ends
        )

        node_words = torch.cat([candidates.words, torch.zeros_like(text.boundaries[1:])])
        source_words, target_words = at(node_words, sources), at(candidates.words, targets)
        prices = at(own_costs, targets) + pair_costs(lexicon, source_words, target_words)

        partings_before = totals_before(parts_words)
        is_edge_of_span = text.has_at(at(spans.gap_starts, lattice.ends - 1) - 1, chars.BOUNDARY)
        is_edge_of_span |= text.has_at(at(spans.gap_ends, lattice.ends), chars.BOUNDARY)
        is_unparted = at(at(partings_before, lattice.ends), sources) == at(
            at(partings_before, candidates.starts), targets
        )
        tight = find(
            is_unparted & ~at(is_edge_of_span, sources)
            | is_unparted & (target_words != words.UNKNOWN) & (sources < lattice.first_entry)
        )

        source_words, target_words = at(source_words, tight), at(target_words, tight)
        ends = at(lattice.ends, at(sources, tight))
        is_touching = ends == at(candidates.starts, at(targets, tight))
        is_suffix = (target_words >= words.TAIL) & (target_words <= words.POSSESSIVE)
        is_beside_number = (
            (source_words == words.NUMBER)
            | (source_words == words.NUMBER_TAIL)
            | (target_words == words.NUMBER)
        )
        is_merge = is_touching & ~is_suffix & ~is_beside_number
        may_merge = has_trait(lexicon, source_words, words.STANDALONE) & has_trait(
            lexicon, target_words, words.STANDALONE
        )
        missing_space_cost = self.missing_space_cost if enabled & self.merged_words != 0 else costs.IMPOSSIBLE
        merge_costs = torch.where(may_merge, missing_space_cost, costs.IMPOSSIBLE)
        tail_costs = at(lexicon.tail_costs, source_words).long() * (target_words == words.TAIL)
        tail_costs += costs.IMPOSSIBLE * (
            (target_words == words.NUMBER_TAIL)
            & (source_words != words.NUMBER)
            & (source_words != words.NUMBER_TAIL)
        )
        suffix_costs = tail_costs - at(lexicon.backoff_costs, source_words)
        extra = torch.where(
            is_suffix, suffix_costs, torch.where(is_merge, merge_costs, at(tight_costs, ends))
        )
        return prices.scatter_add_(0, tight, extra), at(tight, find(is_merge))

"""What it costs for one word to follow another: the pair itself, and the gap between them."""

import torch
from torch import Tensor, nn

from normalizer.model.decoder.gaps import gap_costs
from normalizer.model.decoder.lattice import Lattice
from normalizer.model.decoder.readings import Candidates
from normalizer.model.decoder.spans import Spans
from normalizer.model.lexicon import costs, words
from normalizer.model.lexicon.lexicon import has_trait, pair_costs
from normalizer.model.schema import parameters
from normalizer.model.tensors.ranges import at, find, next_true, sum_over


class Junctions(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        # By what follows: a word, a number, a tail, a number's tail, or a possessive.
        after_word = [costs.IMPOSSIBLE, parameters.MARKS_ONLY, 0, costs.IMPOSSIBLE, 0]
        after_number = [parameters.MARKS_ONLY, parameters.MARKS_ONLY, 0, 0, 0]
        self.touching_costs = torch.tensor(after_word + after_number)

    def forward(
        self, spans: Spans, candidates: Candidates, lattice: Lattice, missing_space_cost: int
    ) -> tuple[Tensor, Tensor]:
        """The cost of each edge with the word that it leads to, and the edges that lack a space."""
        text, lexicon = spans.text, spans.lexicon
        sources, targets = lattice.sources, lattice.targets
        leaving_costs, parts_words = gap_costs(spans)
        # Charging for what is left between words is the same as crediting what a word takes in.
        own_costs = candidates.costs - sum_over(leaving_costs, candidates.starts, candidates.ends)
        word_ids = torch.cat([candidates.words, torch.zeros_like(text.boundaries[1:])])
        prices = at(own_costs, targets) + pair_costs(lexicon, word_ids, sources, targets)

        # An edge is tight when its target starts no later than the first space after its source.
        first_spaces = at(next_true(parts_words), lattice.ends)
        is_entry = torch.arange(word_ids.size(0)) >= lattice.first_entry
        first_spaces *= ~is_entry
        is_exit = candidates.starts == candidates.ends
        tight = find(at(candidates.starts + is_exit, targets) <= at(first_spaces, sources))
        sources, targets = at(sources, tight), at(targets, tight)

        # What an edge pays for marks is settled by its source; only words that touch need more thought.
        mark_costs = torch.where(
            at(text.codes, lattice.ends) == ord("-"), parameters.HYPHEN_ONLY, parameters.MARKS_ONLY
        )
        extra = at(mark_costs, sources)
        touching = find(at(lattice.ends, sources) == at(candidates.starts, targets))
        touching_costs, is_merge = self._touching(
            spans, candidates, at(sources, touching), at(targets, touching)
        )
        merges = find(is_merge)
        extra.scatter_(0, touching, touching_costs.index_fill_(0, merges, missing_space_cost))
        return prices.scatter_add_(0, tight, extra), at(tight, at(touching, merges))

    def _touching(
        self, spans: Spans, candidates: Candidates, sources: Tensor, targets: Tensor
    ) -> tuple[Tensor, Tensor]:
        """What words with nothing between them cost, and whether they are two that lack a space."""
        lexicon, word_ids = spans.lexicon, candidates.words
        stands_alone = has_trait(lexicon, word_ids, words.STANDALONE)
        may_follow = stands_alone | at(spans.opens_hump, candidates.starts) & (
            word_ids >= words.FIRST_ORDINARY
        )
        is_number = (word_ids == words.NUMBER) | (word_ids == words.NUMBER_TAIL)
        kinds = at(word_ids * (word_ids < words.FIRST_ORDINARY), targets)
        prices = at(self.touching_costs, at(words.FIRST_ORDINARY * is_number, sources) + kinds)
        # A suffix is more of the same word, so no pair is charged for it.
        prices -= at(at(lexicon.backoff_costs, word_ids), sources) * (kinds >= words.TAIL)
        prices += at(at(lexicon.tail_costs, word_ids), sources) * (kinds == words.TAIL)
        return prices, at(stands_alone, sources) & at(may_follow, targets)

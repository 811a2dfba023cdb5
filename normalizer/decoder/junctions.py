"""What it costs for one word to follow another: the pair itself, and the gap between them."""

from typing import Final

import torch
from torch import Tensor, nn

from normalizer.decoder import costs
from normalizer.decoder.gaps import Gaps
from normalizer.decoder.lattice import Lattice
from normalizer.decoder.readings import Candidates
from normalizer.decoder.spans import Spans
from normalizer.model import words
from normalizer.model.lexicon import has_trait, pair_costs
from normalizer.model.tensors import at, between, find, next_true, totals_before


class Junctions(nn.Module):
    # For two words with marks but no space between them.
    HYPHEN_ONLY: Final[int] = 25
    MARKS_ONLY: Final[int] = 60

    def __init__(self) -> None:
        super().__init__()
        self.gaps = Gaps()

    def forward(
        self, spans: Spans, candidates: Candidates, lattice: Lattice, missing_space_cost: int
    ) -> tuple[Tensor, Tensor]:
        """The cost of each edge with the word that it leads to, and the edges that lack a space."""
        text, lexicon = spans.text, spans.lexicon
        sources, targets = lattice.sources, lattice.targets
        leaving_costs, parts_words = self.gaps(spans)
        # Charging for what is left between words is the same as crediting what a word takes in.
        own_costs = candidates.costs - between(
            totals_before(leaving_costs), candidates.starts, candidates.ends
        )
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
        mark_costs = torch.where(at(text.codes, lattice.ends) == ord("-"), self.HYPHEN_ONLY, self.MARKS_ONLY)
        extra = at(mark_costs, sources)
        touching = find(at(lattice.ends, sources) == at(candidates.starts, targets))
        source_words, target_words = at(word_ids, at(sources, touching)), at(word_ids, at(targets, touching))
        after_number = (source_words == words.NUMBER) | (source_words == words.NUMBER_TAIL)
        is_suffix = (target_words >= words.TAIL) & (target_words <= words.POSSESSIVE)
        is_merge = ~(is_suffix | after_number | (target_words == words.NUMBER))
        stands_alone = (
            has_trait(lexicon, source_words, words.STANDALONE),
            has_trait(lexicon, target_words, words.STANDALONE),
        )
        is_hump = at(spans.opens_hump, at(lattice.ends, at(sources, touching)))
        may_merge = stands_alone[0] & (stands_alone[1] | is_hump & (target_words != words.UNKNOWN))
        is_barred = is_merge & ~may_merge | (target_words == words.NUMBER_TAIL) & ~after_number
        tail_costs = at(lexicon.tail_costs, source_words) * (target_words == words.TAIL) - at(
            lexicon.backoff_costs, source_words
        )
        touching_costs = torch.where(
            is_suffix,
            tail_costs.long(),
            self.MARKS_ONLY + (missing_space_cost - self.MARKS_ONLY) * is_merge.long(),
        )
        extra.scatter_(0, touching, touching_costs + costs.IMPOSSIBLE * is_barred.long())
        return prices.scatter_add_(0, tight, extra), at(tight, at(touching, find(is_merge & may_merge)))

"""The word stage. Defenses only propose; the cheapest reading wins, and the text as typed always competes."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from normalizer.decoder.proposals import Proposals
from normalizer.decoder.proposers import TidyDefense, WordDefense, of_kind
from normalizer.decoder.search import Search
from normalizer.decoder.spans import Spans
from normalizer.decoder.writing import Replacements, Writing
from normalizer.model import chars
from normalizer.model.batch import Batch
from normalizer.model.defense import Defense
from normalizer.model.lexicon import Lexicon
from normalizer.model.parameters import Parameters, RoundsCosts
from normalizer.model.tensors import at, expand, find, is_one_of, previous, totals_before
from normalizer.triage.triage import Findings


class Decoder(nn.Module):
    costs: RoundsCosts

    def __init__(self, parameters: Parameters, defenses: Sequence[Defense]) -> None:
        super().__init__()
        self.costs = parameters.rounds
        proposers = of_kind(defenses, WordDefense)
        self.proposals = Proposals(parameters, proposers)
        self.search = Search(parameters, proposers)
        self.writing = Writing(parameters, proposers)
        self.tidy_defenses = nn.ModuleList(of_kind(defenses, TidyDefense))

    def forward(
        self,
        batch: Batch,
        lexicon: Lexicon,
        findings: Findings,
        was_disguised: Tensor,
        enabled: int,
        call_size: int = 0,
    ) -> None:
        """`was_disguised` is by post. `call_size` counts the characters from which `batch` was chosen."""
        if findings.posts.size(0) == 0:
            return
        offsets = at(batch.boundaries, findings.posts)
        starts, ends = findings.starts + offsets, findings.ends + offsets
        opens_passage = findings.passages != previous(findings.passages, -1)
        cuts = [0, starts.size(0)]
        limit = max(self.costs.weight_per_round, call_size // self.costs.call_characters_per_weight)
        if (1 + self.costs.mark_weight + self.costs.wildcard_weight) * batch.size() >= limit:
            cuts = self._round_edges(self._weights(batch, starts, ends), find(opens_passage), limit)

        replacements: list[Replacements] = []
        for index in range(len(cuts) - 1):
            first, end = cuts[index], cuts[index + 1]
            firsts = find(opens_passage[first:end]) + first
            spans = Spans(
                batch.excerpt(starts[first:end], ends[first:end]),
                lexicon,
                opens_passage[first:end].cumsum(0) - 1,
                at(findings.sizes, firsts),
                at(findings.is_foreign, firsts),
                at(was_disguised, at(findings.posts, firsts)),
                findings.starts[first:end] == 1,
            )
            candidates, first_choices = self.proposals(spans, enabled)
            path = self.search(spans, candidates, enabled)
            written = [self.writing(spans, path, first_choices)]
            for tidy_defense in self.tidy_defenses:
                written.append(tidy_defense(spans, path))
            for found in written:
                if found.starts.size(0) == 0:
                    continue
                origins = spans.text.origins
                replacements.append(
                    Replacements(
                        at(origins, found.starts),
                        at(origins, found.ends - 1) + 1,
                        found.codes,
                        found.lengths,
                        found.defenses,
                    )
                )
        if len(replacements) > 0:
            starts, ends, codes, lengths, defenses = self._in_order(replacements)
            batch.replace(starts, ends, codes, lengths, defenses)

    def _weights(self, batch: Batch, starts: Tensor, ends: Tensor) -> Tensor:
        text = batch.excerpt(starts, ends)
        marks = text.count_by_post(find(is_one_of(text.codes, "|!1/\\()[]<>{}^@$")))
        wildcards = find(is_one_of(text.codes, "*#%&") | text.has(chars.FOREIGN | chars.SYMBOL))
        return (
            ends
            - starts
            + 1
            + self.costs.mark_weight * marks
            + self.costs.wildcard_weight * text.count_by_post(wildcards)
        )

    def _round_edges(self, weights: Tensor, passage_firsts: Tensor, limit: int) -> list[int]:
        """Where to cut the spans into rounds of about equal weight. A passage stays whole."""
        totals = totals_before(weights)
        total = int(totals[-1])
        rounds = at(totals, passage_firsts) * (total // limit + 1) // total
        edges: list[int] = at(passage_firsts, find(rounds != previous(rounds, -1))).tolist()
        edges.append(weights.size(0))
        return edges

    def _in_order(self, parts: list[Replacements]) -> Replacements:
        if len(parts) == 1:
            return parts[0]
        starts, order = torch.cat([part.starts for part in parts]).sort()
        lengths = torch.cat([part.lengths for part in parts])
        codes = at(
            torch.cat([part.codes for part in parts]),
            expand(at(totals_before(lengths), order), at(lengths, order)),
        )
        ends = at(torch.cat([part.ends for part in parts]), order)
        return Replacements(
            starts, ends, codes, at(lengths, order), at(torch.cat([part.defenses for part in parts]), order)
        )

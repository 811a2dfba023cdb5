"""The word stage. Defenses only propose; the cheapest reading wins, and the text as typed always competes."""

from typing import Final

import torch
from torch import Tensor, nn

from normalizer.decoder.leftovers import Leftovers
from normalizer.decoder.proposals import Proposals
from normalizer.decoder.search import Search
from normalizer.decoder.spans import Spans
from normalizer.decoder.writing import Replacements, Writing
from normalizer.defenses.merged_words import MergedWords
from normalizer.model import chars
from normalizer.model.batch import Batch
from normalizer.model.lexicon import Lexicon
from normalizer.model.tensors import at, expand, find, is_one_of, previous, totals_before
from normalizer.tables.vocabulary import Vocabulary
from normalizer.triage.triage import Findings


class Decoder(nn.Module):
    # This bounds the memory of a call. A character weighs as much as it has readings, roughly.
    WEIGHT_PER_ROUND: Final[int] = 70_000
    # A large call has needed more than that already, so its rounds may be larger, and fewer.
    CALL_CHARACTERS_PER_WEIGHT: Final[int] = 5
    MARK_WEIGHT: Final[int] = 4
    WILDCARD_WEIGHT: Final[int] = 20

    def __init__(self, vocabulary: Vocabulary, extra_readings: list[tuple[str, str]]) -> None:
        super().__init__()
        self.proposals = Proposals(vocabulary, extra_readings)
        self.search = Search(self.proposals.doubts(), MergedWords.COST)
        self.writing = Writing()
        self.leftovers = Leftovers()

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
        limit = max(self.WEIGHT_PER_ROUND, call_size // self.CALL_CHARACTERS_PER_WEIGHT)
        if (1 + self.MARK_WEIGHT + self.WILDCARD_WEIGHT) * batch.size() >= limit:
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
            for found in [self.writing(spans, path, first_choices), self.leftovers(spans, path)]:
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
            + self.MARK_WEIGHT * marks
            + self.WILDCARD_WEIGHT * text.count_by_post(wildcards)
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

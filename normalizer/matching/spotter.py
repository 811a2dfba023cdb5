"""The decoder's proposals, for terms only, each judged on its own: is that term meant here?"""

from typing import Final, NamedTuple

import torch
from torch import Tensor, nn

from normalizer.decoder.decoder import in_each_language
from normalizer.decoder.judge import Network
from normalizer.decoder.proposals import Proposals
from normalizer.decoder.proposers import WordDefense, bits_of
from normalizer.decoder.readings import Candidates, select_candidates
from normalizer.decoder.rounds import Rounds
from normalizer.decoder.spans import Spans
from normalizer.lexicon import words
from normalizer.lexicon.honest import HonestModel
from normalizer.lexicon.lexicon import Lexicon, spelling_lengths
from normalizer.matching.features import Features
from normalizer.matching.odd_spans import OddSpans
from normalizer.model.tables import Tables
from normalizer.tensors.ranges import at, between, find, has, joined_columns, near, nothing, previous, spread
from normalizer.text.batch import Batch
from normalizer.triage.first_look import Words


class Suspicions(NamedTuple):
    """They may overlap."""

    posts: Tensor
    # In the post.
    starts: Tensor
    ends: Tensor
    confidences: Tensor  # in thousandths
    languages: Tensor
    # The terms, end to end.
    lengths: Tensor
    code_points: Tensor


class Spotter(nn.Module):
    # A place that is this much dearer than its characters are as honest text is not worth judging.
    HOPELESS: Final[int] = 110

    honest: HonestModel

    def __init__(self, tables: Tables, defenses: list[WordDefense]) -> None:
        super().__init__()
        self.honest = tables.honest
        self.odd_spans = OddSpans(tables.recognizer.roles, len(tables.lexicon.scripts.families))
        self.rounds = Rounds(tables.costs)
        self.proposals = Proposals(tables.costs, defenses)
        self.features = Features(bits_of(defenses))
        self.network = Network(tables.spotter.layers)

    def forward(
        self, batch: Batch, limits: Tensor, are_names: bool, least: int, lexicon: Lexicon, enabled: int
    ) -> Suspicions:
        """Those with at least the confidence `least`."""
        findings, seen = self.odd_spans(batch, limits, are_names, lexicon)
        none = nothing()
        parts = [[none, none, none, none, none]]
        for part in self.rounds(batch, findings, batch.size()):
            spans, _, _ = in_each_language(batch, lexicon, self.honest, part, True)
            found = self._distinct_terms(spans, self.proposals(spans, enabled)[0])
            if found.starts.size(0) > 0:
                starts, ends = (
                    at(spans.text.origins, found.starts),
                    at(spans.text.origins, found.ends - 1) + 1,
                )
                before = self._word_beside(
                    batch, seen, torch.searchsorted(seen.ends, starts, right=True) - 1, starts
                )
                after = self._word_beside(batch, seen, torch.searchsorted(seen.starts, ends), starts)
                columns = self.features(spans, found, before, after)
                judged = self.network(columns.matrix(self.network.LARGEST_FEATURE))
                rows = find(judged >= least)
                parts.append(
                    [
                        at(column, rows)
                        for column in [starts, ends, judged, at(spans.languages, found.starts), found.words]
                    ]
                )
        starts, ends, confidences, languages, word_ids = joined_columns(parts)

        lengths = spelling_lengths(lexicon, word_ids).long()
        rows, places = spread(at(lexicon.spelling_starts, word_ids).long(), lengths)
        letters = at(languages, rows) * lexicon.scripts.is_vowel.size(1) + at(lexicon.spellings, places)
        posts = batch.posts_at(starts)
        offsets = at(batch.boundaries, posts) + 1
        return Suspicions(
            posts,
            starts - offsets,
            ends - offsets,
            confidences,
            languages,
            lengths,
            at(lexicon.scripts.smalls, letters),
        )

    def _distinct_terms(self, spans: Spans, proposed: Candidates) -> Candidates:
        """The cheapest way to each term in each range."""
        starts, ends, word_ids, prices, _ = proposed
        is_term = (at(spans.lexicon.traits, word_ids) & (words.SENSITIVE | words.KEPT)) == words.SENSITIVE
        is_term &= ~has(
            at(at(spans.lexicon.traits, spans.core_words), at(spans.token_indexes, starts)), words.KEPT
        )
        rows = find(is_term & (prices - between(spans.honest_totals, starts, ends) < self.HOPELESS))
        rows = at(rows, at(prices, rows).sort(stable=True)[1])
        keys, order = at((((starts << 11) + ends - starts) << 22) + word_ids, rows).sort(stable=True)
        return select_candidates(proposed, at(rows, at(order, find(keys != previous(keys, -1)))))

    def _word_beside(self, batch: Batch, seen: Words, rows: Tensor, positions: Tensor) -> Tensor:
        """The words of these rows, or none where that is in another post than the position."""
        is_beside = torch.searchsorted(batch.boundaries, near(seen.starts, rows)) == torch.searchsorted(
            batch.boundaries, positions
        )
        return near(seen.ids, rows) * (is_beside & (rows >= 0) & (rows < seen.starts.size(0)))

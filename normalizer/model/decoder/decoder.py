"""The word stage. Defenses only propose; the cheapest reading wins, and the text as typed always competes."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from normalizer.model.decoder.columns import Columns
from normalizer.model.decoder.contest import in_best_language
from normalizer.model.decoder.judge import Judge
from normalizer.model.decoder.proposals import Proposals
from normalizer.model.decoder.proposers import TidyDefense, WordDefense, of_kind
from normalizer.model.decoder.repairs import Repairs
from normalizer.model.decoder.rounds import in_rounds
from normalizer.model.decoder.search import Path, Problem, Search, keeping
from normalizer.model.decoder.spans import Spans
from normalizer.model.decoder.writing import Replacements, Writing
from normalizer.model.defense import Defense
from normalizer.model.lexicon.honest import HonestModel
from normalizer.model.lexicon.lexicon import Lexicon
from normalizer.model.schema import doubts
from normalizer.model.schema.tables import Tables
from normalizer.model.tensors.ranges import (
    at,
    expand,
    find,
    holds_anywhere,
    joined_columns,
    nothing,
    totals_before,
)
from normalizer.model.text import chars
from normalizer.model.text.batch import Batch
from normalizer.model.triage.findings import Findings, Scores


class Trace(NamedTuple):
    """How a round of spans was read, up to the judge's features. The fit learns from these."""

    spans: Spans
    problem: Problem
    path: Path
    repairs: Repairs
    columns: Columns
    first_choices: Tensor  # see `Proposals`
    unread: Tensor


class Decoder(nn.Module):
    honest: HonestModel

    def __init__(self, tables: Tables, defenses: Sequence[Defense]) -> None:
        super().__init__()
        proposers = of_kind(defenses, WordDefense)
        self.honest = tables.honest
        self.proposals = Proposals(proposers)
        self.search = Search(tables, proposers)
        self.judge = Judge(tables, proposers)
        self.writing = Writing(proposers)
        self.tidy_defenses = nn.ModuleList(of_kind(defenses, TidyDefense))

    def forward(
        self,
        batch: Batch,
        lexicon: Lexicon,
        findings: Findings,
        scores: Scores,
        enabled: int,
        min_confidence: float,
        call_size: int,
    ) -> Tensor:
        """Returns the posts that spent their budget. `call_size` counts the characters of the whole call."""
        spent = [nothing()]
        replacements: list[Replacements] = []
        for part in in_rounds(batch, findings, call_size):
            spans, _, path, repairs, columns, first_choices, unread = self.trace(
                batch, lexicon, part, scores, enabled
            )
            if unread.size(0) > 0:
                # A token that is more likely honest loses nothing by being left as typed.
                unread = at(unread, find(at(spans.odds[:, doubts.ANY], unread) >= 0))
                origins = at(spans.text.origins, at(spans.tokens.starts, unread))
                spent.append(at(batch.posts, batch.posts_at(origins)))
            if repairs.count() == 0:
                continue
            confidences = self.judge(path, repairs, columns)
            is_sure = confidences >= round(1000 * min_confidence)
            if not holds_anywhere(at(is_sure, repairs.rows)):
                continue
            path = keeping(path, is_sure)
            written = [self.writing(spans, path, first_choices, 1000 - confidences)]
            for tidy_defense in self.tidy_defenses:
                written.append(tidy_defense(spans, path))
            for starts, ends, codes, lengths, defenses, uncertainties in written:
                if starts.size(0) > 0:
                    starts, ends = at(spans.text.origins, starts), at(spans.text.origins, ends - 1) + 1
                    replacements.append(Replacements(starts, ends, codes, lengths, defenses, uncertainties))
        if len(replacements) > 0:
            starts, ends, codes, lengths, defenses, uncertainties = self._in_order(replacements)
            batch.repair(starts, ends, codes, lengths, defenses, uncertainties)
        return torch.cat(spent)

    def trace(
        self, batch: Batch, lexicon: Lexicon, findings: Findings, scores: Scores, enabled: int
    ) -> Trace:
        spans, originals, priors = self._in_each_language(batch, lexicon, findings, scores)
        candidates, first_choices, unread = self.proposals(spans, enabled)
        problem = self.search.problem(spans, candidates, enabled)
        path, leads = in_best_language(spans, self.search(spans, problem), originals, priors)
        repairs, columns = self.judge.described(spans, path, leads)
        return Trace(spans, problem, path, repairs, columns, first_choices, unread)

    def _in_each_language(
        self, batch: Batch, lexicon: Lexicon, findings: Findings, scores: Scores
    ) -> tuple[Spans, Tensor, Tensor]:
        """Every span once for each of its languages; which span each is; and its prior."""
        starts, ends, passages, languages, priors, surroundings = findings
        choices, originals = at(languages >= 0, passages).t().nonzero().unbind(1)
        # A passage counts once for each of its languages.
        pairs, passages = torch.unique(3 * at(passages, originals) + choices, return_inverse=True)
        starts = at(starts, originals)
        spans = Spans(
            batch.excerpt(starts, at(ends, originals)),
            lexicon,
            self.honest,
            passages,
            at(languages.reshape(-1), pairs),
            torch.searchsorted(pairs, pairs // 3 * 3),
            at(surroundings, pairs // 3),
            batch.has_at(starts - 1, chars.BOUNDARY),
            scores,
        )
        return spans, originals, at(at(priors.reshape(-1), pairs), passages)

    def _in_order(self, parts: list[Replacements]) -> Replacements:
        starts, ends, codes, lengths, defenses, uncertainties = joined_columns([list(part) for part in parts])
        starts, order = starts.sort()
        codes = at(codes, expand(at(totals_before(lengths), order), at(lengths, order)))
        return Replacements(
            starts, at(ends, order), codes, at(lengths, order), at(defenses, order), at(uncertainties, order)
        )

"""The word stage. Defenses only propose; the cheapest reading wins, and the text as typed always competes."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from normalizer.decoder.judge import Judge
from normalizer.decoder.proposals import Proposals
from normalizer.decoder.proposers import TidyDefense, WordDefense, of_kind
from normalizer.decoder.readings import Candidates
from normalizer.decoder.rounds import Rounds
from normalizer.decoder.search import Path, Search
from normalizer.decoder.spans import Spans
from normalizer.decoder.writing import Replacements, Writing
from normalizer.model import chars
from normalizer.model.batch import Batch
from normalizer.model.defense import Defense
from normalizer.model.lexicon import Lexicon
from normalizer.model.tensors import at, expand, sum_by, totals_before
from normalizer.tables.parameters import Fitted
from normalizer.triage.triage import Findings


def keeping(path: Path, is_kept: Tensor) -> Path:
    """The path with only the repairs of these words."""
    starts, ends, word_ids, prices, defenses = path.chosen
    chosen = Candidates(starts, ends, word_ids, prices, defenses * is_kept)
    return Path(chosen, path.gap_starts, path.needs_space & is_kept, path.costs, path.margins)


class Decoder(nn.Module):
    def __init__(self, fitted: Fitted, defenses: Sequence[Defense]) -> None:
        super().__init__()
        proposers = of_kind(defenses, WordDefense)
        self.rounds = Rounds(fitted.costs)
        self.proposals = Proposals(fitted.costs, proposers)
        self.search = Search(fitted.costs, proposers)
        self.judge = Judge(fitted, proposers)
        self.writing = Writing(fitted.costs, proposers)
        self.tidy_defenses = nn.ModuleList(of_kind(defenses, TidyDefense))

    def forward(
        self,
        batch: Batch,
        lexicon: Lexicon,
        findings: Findings,
        enabled: int,
        min_confidence: float,
        call_size: int,
    ) -> None:
        """`call_size` counts the characters from which `batch` was chosen."""
        replacements: list[Replacements] = []
        for part in self.rounds(batch, findings, call_size):
            spans, originals, priors = self._in_each_language(batch, lexicon, part)
            candidates, first_choices = self.proposals(spans, enabled)
            path, leads = self._best_language(
                spans, self.search(spans, candidates, enabled), originals, priors
            )
            doubts = 1000 - self.judge(spans, path, leads)
            path = keeping(path, doubts <= 1000 - round(1000 * min_confidence))
            written = [self.writing(spans, path, first_choices, doubts)]
            for tidy_defense in self.tidy_defenses:
                written.append(tidy_defense(spans, path))
            for starts, ends, codes, lengths, defenses, doubts in written:
                if starts.size(0) > 0:
                    starts, ends = at(spans.text.origins, starts), at(spans.text.origins, ends - 1) + 1
                    replacements.append(Replacements(starts, ends, codes, lengths, defenses, doubts))
        if len(replacements) > 0:
            starts, ends, codes, lengths, defenses, doubts = self._in_order(replacements)
            batch.repair(starts, ends, codes, lengths, defenses, doubts)

    def _in_each_language(
        self, batch: Batch, lexicon: Lexicon, findings: Findings
    ) -> tuple[Spans, Tensor, Tensor]:
        """Every span once for each of its languages; which span each is; and its prior."""
        starts, ends, passages, languages, priors, surroundings = findings
        choices, originals = at(languages >= 0, passages).t().nonzero().unbind(1)
        # Each passage and language gathers evidence of its own.
        pairs, passages = torch.unique(3 * at(passages, originals) + choices, return_inverse=True)
        starts = at(starts, originals)
        spans = Spans(
            batch.excerpt(starts, at(ends, originals)),
            lexicon,
            passages,
            at(languages.reshape(-1), pairs),
            at(surroundings, pairs // 3),
            batch.has_at(starts - 1, chars.BOUNDARY),
        )
        return spans, originals, at(at(priors.reshape(-1), pairs), passages)

    def _best_language(
        self, spans: Spans, path: Path, originals: Tensor, priors: Tensor
    ) -> tuple[Path, Tensor]:
        """The repairs of each span's cheapest reading; and by span, how far ahead of the next that is."""
        count = originals.size(0)
        in_spans = at(spans.span_indexes, path.chosen.starts)
        totals = sum_by(in_spans, path.costs, count) + priors
        # Of equally cheap readings, the likelier language's wins.
        ranked = (totals << 24) + torch.arange(count)
        hopeless = torch.full_like(ranked, 1 << 60)
        wins = ranked == at(hopeless.scatter_reduce(0, originals, ranked, "amin"), originals)
        runners_up = hopeless.scatter_reduce(0, originals, torch.where(wins, hopeless, totals), "amin")
        return keeping(path, at(wins, in_spans)), at(runners_up, originals) - totals

    def _in_order(self, parts: list[Replacements]) -> Replacements:
        starts, order = torch.cat([part.starts for part in parts]).sort()
        lengths = torch.cat([part.lengths for part in parts])
        sources = expand(at(totals_before(lengths), order), at(lengths, order))
        return Replacements(
            starts,
            at(torch.cat([part.ends for part in parts]), order),
            at(torch.cat([part.codes for part in parts]), sources),
            at(lengths, order),
            at(torch.cat([part.defenses for part in parts]), order),
            at(torch.cat([part.doubts for part in parts]), order),
        )

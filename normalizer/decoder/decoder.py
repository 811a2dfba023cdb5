"""The word stage. Defenses only propose; the cheapest reading wins, and the text as typed always competes."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from normalizer.decoder.contest import in_best_language
from normalizer.decoder.judge import Judge
from normalizer.decoder.proposals import Proposals
from normalizer.decoder.proposers import TidyDefense, WordDefense, of_kind
from normalizer.decoder.rounds import Rounds
from normalizer.decoder.search import Search, keeping
from normalizer.decoder.spans import Spans
from normalizer.decoder.writing import Replacements, Writing
from normalizer.lexicon.honest import HonestModel
from normalizer.lexicon.lexicon import Lexicon
from normalizer.model.defense import Defense
from normalizer.model.tables import Tables
from normalizer.tensors.ranges import at, expand, nothing, totals_before
from normalizer.text import chars
from normalizer.text.batch import Batch
from normalizer.triage.findings import Findings


def in_each_language(
    batch: Batch, lexicon: Lexicon, honest: HonestModel, findings: Findings, seeks_terms: bool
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
        honest,
        passages,
        at(languages.reshape(-1), pairs),
        torch.searchsorted(pairs, pairs // 3 * 3),
        at(surroundings, pairs // 3),
        batch.has_at(starts - 1, chars.BOUNDARY),
        seeks_terms,
    )
    return spans, originals, at(at(priors.reshape(-1), pairs), passages)


class Decoder(nn.Module):
    honest: HonestModel

    def __init__(self, tables: Tables, defenses: Sequence[Defense]) -> None:
        super().__init__()
        proposers = of_kind(defenses, WordDefense)
        self.honest = tables.honest
        self.rounds = Rounds(tables.costs)
        self.proposals = Proposals(tables.costs, proposers)
        self.search = Search(tables, proposers)
        self.judge = Judge(tables, proposers)
        self.writing = Writing(tables.costs, proposers)
        self.tidy_defenses = nn.ModuleList(of_kind(defenses, TidyDefense))

    def forward(
        self,
        batch: Batch,
        lexicon: Lexicon,
        findings: Findings,
        enabled: int,
        min_confidence: float,
        call_size: int,
    ) -> Tensor:
        """Returns the posts that spent their budget. `call_size` counts the characters of the whole call."""
        spent = [nothing()]
        replacements: list[Replacements] = []
        for part in self.rounds(batch, findings, call_size):
            spans, originals, priors = in_each_language(batch, lexicon, self.honest, part, False)
            candidates, first_choices, unread = self.proposals(spans, enabled)
            if unread.size(0) > 0:
                spent.append(at(batch.posts, batch.posts_at(at(spans.text.origins, unread))))
            path, leads = in_best_language(spans, self.search(spans, candidates, enabled), originals, priors)
            confidences, is_sure = self.judge(spans, path, leads, min_confidence)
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
            at(torch.cat([part.uncertainties for part in parts]), order),
        )

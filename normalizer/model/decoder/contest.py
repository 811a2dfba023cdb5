"""Settles which language's reading of each span stands."""

import torch
from torch import Tensor

from normalizer.model.decoder.search import Path, is_deliberate, keeping
from normalizer.model.decoder.spans import Spans
from normalizer.model.lexicon import words
from normalizer.model.lexicon.lexicon import has_trait
from normalizer.model.tensors.ranges import at, between, expand, find, marked, sum_by, sum_over, totals_before
from normalizer.model.text import chars


def in_best_language(spans: Spans, path: Path, originals: Tensor, priors: Tensor) -> tuple[Path, Tensor]:
    """The repairs of each span's cheapest reading; and by span, how far ahead of its best rival it is.

    `originals` says of which span each is a copy.
    """
    count = originals.size(0)
    in_spans = at(spans.span_indexes, path.chosen.starts)
    totals = sum_by(in_spans, path.costs, count) + priors
    # Of equally cheap readings, the likelier language's wins.
    ranked = (totals << 24) + torch.arange(count)
    hopeless = torch.full_like(ranked, 1 << 60)
    best = at(hopeless.scatter_reduce(0, originals, ranked, "amin"), originals)
    wins = ranked == best
    runners_up = hopeless.scatter_reduce(0, originals, torch.where(wins, hopeless, totals), "amin")
    is_kept = at(wins, in_spans)
    # A span that lost has no gaps, so that nothing is tidied in two copies of it.
    gap_starts = torch.where(is_kept, path.gap_starts, path.chosen.starts)
    path = Path(path.chosen, gap_starts, path.needs_space, path.costs, path.margins)
    is_kept.index_fill_(0, _borrowed_terms(spans, path, is_kept), True)
    return keeping(path, is_kept), torch.where(wins, at(runners_up, originals), best >> 24) - totals


def _borrowed_terms(spans: Spans, path: Path, is_kept: Tensor) -> Tensor:
    """The first language's terms, in disguise, that the winner could not read: `eres un 1d10t`."""
    text, chosen = spans.text, path.chosen
    rows = find(chosen.defenses * ~is_kept * has_trait(spans.lexicon, chosen.words, words.SENSITIVE))
    if rows.size(0) == 0:
        return rows
    starts, ends = at(chosen.starts, rows), at(chosen.ends, rows)
    in_tokens = at(spans.token_indexes, starts)
    is_borrowed = (at(spans.languages, starts) == 0) & is_deliberate(spans, starts, ends)
    is_borrowed &= starts == at(spans.tokens.core_starts, in_tokens)
    is_borrowed &= ends == at(spans.tokens.core_ends, in_tokens)
    # The winner may yet tidy away the marks between its words.
    is_borrowed &= sum_over(~text.has(chars.SOLID), starts, ends) == 0

    changed = find(is_kept * chosen.defenses)
    firsts = at(chosen.starts, changed)
    taken = at(text.origins, expand(firsts, at(chosen.ends, changed) - firsts))
    taken_before = totals_before(marked(taken, int(text.origins.max()) + 2))
    is_borrowed &= between(taken_before, at(text.origins, starts), at(text.origins, ends - 1) + 1) == 0
    return at(rows, find(is_borrowed))

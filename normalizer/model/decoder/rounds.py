"""Cuts the decoder's work into rounds, which bounds the memory of a call."""

from torch import Tensor

from normalizer.model.schema import parameters
from normalizer.model.tensors.ranges import at, find, is_one_of, previous, totals_before
from normalizer.model.text import chars
from normalizer.model.text.batch import Batch
from normalizer.model.triage.findings import Findings


def in_rounds(batch: Batch, findings: Findings, call_size: int) -> list[Findings]:
    """Parts of about equal weight. A passage stays whole."""
    parts: list[Findings] = []
    starts, ends, passages, languages, priors, surroundings = findings
    if starts.size(0) == 0:
        return parts
    limit = max(parameters.WEIGHT_PER_ROUND, call_size // parameters.CALL_CHARACTERS_PER_WEIGHT)
    if 3 * (1 + parameters.MARK_WEIGHT + parameters.WILDCARD_WEIGHT) * batch.size() < limit:
        return [findings]

    totals = totals_before(_weights(batch, starts, ends) * at((languages >= 0).sum(1), passages))
    total, firsts = int(totals[-1]), find(passages != previous(passages, -1))
    rounds = at(totals, firsts) * (total // limit + 1) // total
    edges: list[int] = at(firsts, find(rounds != previous(rounds, -1))).tolist()
    edges.append(starts.size(0))
    for index in range(len(edges) - 1):
        first, end = edges[index], edges[index + 1]
        low, high = int(passages[first]), int(passages[end - 1]) + 1
        parts.append(
            Findings(
                starts[first:end],
                ends[first:end],
                passages[first:end] - low,
                languages[low:high],
                priors[low:high],
                surroundings[low:high],
            )
        )
    return parts


def _weights(batch: Batch, starts: Tensor, ends: Tensor) -> Tensor:
    text = batch.excerpt(starts, ends)
    marks = text.count_by_post(find(is_one_of(text.codes, "|!1/\\()[]<>{}^@$")))
    is_shape = text.has(chars.FOREIGN | chars.SYMBOL) & (at(text.alphabet.letters, text.codes) == 0)
    wildcards = text.count_by_post(find(is_one_of(text.codes, "*#%&") | is_shape))
    return ends - starts + 1 + parameters.MARK_WEIGHT * marks + parameters.WILDCARD_WEIGHT * wildcards

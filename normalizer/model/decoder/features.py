"""What the judge is told about a repair: how it was typed, what it reads as, and the passage around it."""

import torch
from torch import Tensor, nn

from normalizer.model.decoder.columns import Columns, Counts
from normalizer.model.decoder.repairs import Repairs
from normalizer.model.decoder.search import Path, is_deliberate
from normalizer.model.decoder.spans import Spans
from normalizer.model.lexicon import known_words, words
from normalizer.model.lexicon.known_words import facts_about
from normalizer.model.lexicon.lexicon import cost_of, has_trait, keys_of, spelling_lengths
from normalizer.model.schema import doubts
from normalizer.model.tensors.hashing import holds
from normalizer.model.tensors.ranges import (
    at,
    between,
    has,
    is_one_of,
    near,
    previous,
    single_truth,
    spread,
    sum_over,
)
from normalizer.model.text import chars
from normalizer.model.triage import findings


def honest_tokens(spans: Spans) -> dict[str, Tensor]:
    """By token: what can be said for it as it stands. A cost of 0 means that the list lacks it."""
    text, tokens, lexicon = spans.text, spans.tokens, spans.lexicon
    modelled = between(spans.honest_totals, tokens.starts, tokens.ends + 1)
    listed = cost_of(lexicon, spans.core_words) * (spans.core_words != words.UNKNOWN)
    anywhere, _, _ = facts_about(lexicon.known, spans.core_hashes)
    borrowed = anywhere * (anywhere <= known_words.RAREST_ACCENTED_COST)
    # Marks around a core cost what they do around any other.
    ragged = modelled - between(spans.honest_totals, tokens.core_starts, tokens.core_ends + 1)
    known = torch.stack([listed, spans.habit_costs, borrowed])
    least = torch.minimum(
        modelled + words.UNLISTED_TOKEN_COST, known.masked_fill_(known == 0, 1 << 20).amin(0) + ragged
    )
    traits = at(lexicon.traits, spans.core_words)
    is_established = has(traits, words.ESTABLISHED)
    others = sum_over(~text.has(chars.LETTER | chars.APOSTROPHE), tokens.core_starts, tokens.core_ends)
    is_notation = ~is_established & ((others > 0) | (tokens.core_ends == tokens.core_starts))
    return {
        "least_cost": least,
        "modelled_cost": modelled,
        "listed_cost": listed,
        "habit_cost": spans.habit_costs,
        "borrowed_cost": anywhere,
        "listed": listed > 0,
        "habits": spans.habit_costs > 0,
        "borrowed": borrowed > 0,
        "attested": holds(lexicon.known.attested, spans.core_hashes),
        "established": is_established,
        "names": has(traits, words.NAME),
        "notation": is_notation,
        "unknown": ~is_established & ~is_notation,
    }


class Features(nn.Module):
    def __init__(self, defenses: int) -> None:
        super().__init__()
        self.counts = Counts(defenses)

    def forward(self, spans: Spans, path: Path, repairs: Repairs, leads: Tensor) -> Columns:
        """`leads` are by span."""
        columns = Columns()
        self._scored(columns, spans, repairs, leads)
        typed = columns.add_sums("typed.", honest_tokens(spans), repairs.first_tokens, repairs.end_tokens)
        read = self._reading(columns, spans, path, repairs)
        letters = sum_over(spans.text.has(chars.LETTER), repairs.starts, repairs.ends)
        columns.add({"gain": typed["least_cost"] - read["cost"], "letters_gained": read["letters"] - letters})
        self._place(columns, spans, repairs)
        self._passage(columns, spans, repairs)
        return columns

    def _scored(self, columns: Columns, spans: Spans, repairs: Repairs, leads: Tensor) -> None:
        """What the scorer made of the repair's tokens, and above all of the likeliest disguise."""
        owners, tokens = spread(repairs.first_tokens, repairs.end_tokens - repairs.first_tokens)
        odds, zeros = spans.odds[:, doubts.ANY], torch.zeros_like(repairs.starts)
        in_spans = at(spans.span_indexes, spans.tokens.starts)
        continues = torch.cat([in_spans == previous(in_spans, -1), single_truth(0)])
        has_previous, has_next = at(continues, repairs.first_tokens), at(continues, repairs.end_tokens)
        best = zeros.scatter_reduce(0, owners, (at(odds, tokens) << 32) + tokens, "amax", include_self=False)
        rows = best & 0xFFFFFFFF
        costs = at(spans.language_costs, rows).long()
        columns.add_block("scored.", "any in_place joined cut", at(spans.odds, rows).t())
        columns.add(
            {
                "scored.least": zeros.scatter_reduce(0, owners, at(odds, tokens), "amin", include_self=False),
                "scored.before": near(odds, repairs.first_tokens - 1) * has_previous,
                "scored.after": near(odds, repairs.end_tokens) * has_next,
                "scored.language": costs.gather(1, at(spans.languages, repairs.starts).unsqueeze(1)).view(-1),
                "scored.other_language": costs[:, -1],
                "language_lead": at(leads, at(spans.span_indexes, repairs.starts)),
                "is_slip": ~is_deliberate(spans, repairs.starts, repairs.ends),
            }
        )

    def _reading(self, columns: Columns, spans: Spans, path: Path, repairs: Repairs) -> dict[str, Tensor]:
        lexicon, word_ids, prices = spans.lexicon, repairs.words.words, repairs.words.costs
        own_costs, traits = cost_of(lexicon, word_ids), at(lexicon.traits, word_ids)
        lengths, pair_costs = spelling_lengths(lexicon, word_ids), path.costs - path.chosen.costs
        by_word = {
            "words": torch.ones_like(word_ids),
            "cost": prices,
            "own_cost": own_costs,
            "disguise_cost": prices - own_costs,
            "cost_after_previous": at(pair_costs, repairs.rows),
            "cost_of_next": at(pair_costs, repairs.rows + 1),
            "letters": lengths,
            "terms": has(traits, words.SENSITIVE),
            "taboo": has(traits, words.TABOO),
            "namelike": has(traits, words.NAMELIKE),
            "standalone": has(traits, words.STANDALONE),
            "unlisted": word_ids < words.POSSESSIVE,
        }
        least = torch.cat([at(path.margins, repairs.rows).t(), torch.stack([lengths, -own_costs])])
        minimums = least.new_zeros([least.size(0), repairs.count()])
        minimums.scatter_reduce_(1, repairs.owners.expand_as(least), least, "amin", include_self=False)
        columns.add_block(
            "least.", "margin_as_typed margin_to_other margin_to_innocent letters frequency", minimums
        )
        is_familiar = has_trait(lexicon, path.chosen.words, words.ESTABLISHED)
        is_familiar |= (path.chosen.words == words.NUMBER) | (path.chosen.starts == path.chosen.ends)
        columns.add(
            {
                "after_familiar": at(previous(is_familiar, 1), at(repairs.rows, repairs.first_words)),
                "before_familiar": at(is_familiar, at(repairs.rows, repairs.end_words - 1) + 1),
            }
        )
        return columns.add_sums("read.", by_word, repairs.first_words, repairs.end_words)

    def _place(self, columns: Columns, spans: Spans, repairs: Repairs) -> None:
        text, starts, ends, lexicon = spans.text, repairs.starts, repairs.ends, spans.lexicon
        core_starts = at(spans.tokens.core_starts, repairs.first_tokens)
        core_ends = at(spans.tokens.core_ends, repairs.end_tokens - 1)
        lengths = spans.piece_ends - spans.piece_starts
        is_familiar = has_trait(lexicon, spans.piece_words, words.STANDALONE) & (lengths > 1)
        keys = keys_of(spans.piece_hashes, at(spans.languages, spans.piece_starts))
        by_piece = {
            "count": torch.ones_like(lengths),
            "familiar": is_familiar,
            "familiar_letters": is_familiar * lengths,
            "single": lengths == 1,
            "rare": holds(lexicon.rare_words, keys) & (spans.piece_words == words.UNKNOWN),
            "cost": cost_of(lexicon, spans.piece_words),
        }
        firsts = torch.searchsorted(spans.piece_starts, torch.minimum(core_starts, starts))
        lasts = torch.searchsorted(spans.piece_starts, torch.maximum(core_ends, ends))
        columns.add_sums("pieces.", by_piece, firsts, lasts)

        before, after, first = at(text.codes, starts - 1), at(text.flags, ends), at(text.flags, starts)
        languages = at(spans.languages, starts)
        columns.add(
            {
                "length": ends - starts,
                "tokens": repairs.end_tokens - repairs.first_tokens,
                "core_before": starts - core_starts,
                "core_after": core_ends - ends,
                "humps": sum_over(spans.opens_hump, starts, ends),
                "opens_with_capital": has(first, chars.UPPER),
                "opens_plainly": has(first, chars.PLAIN),
                "second_is_plain": has(at(text.flags, starts + 1), chars.PLAIN),
                "ends_plainly": has(at(text.flags, ends - 1), chars.PLAIN),
                "opens_post": (before == chars.BOUNDARY_CODE)
                & at(spans.opens_post, at(spans.span_indexes, starts)),
                "after_space": has(at(text.flags, starts - 1), chars.SPACE),
                "after_handle_sign": is_one_of(before, "#@"),
                "after_opener": is_one_of(before, "\"'([/"),
                "after_operator": is_one_of(before, "%$\\&-"),
                "after_capitalized": near(
                    text.has_at(spans.tokens.starts, chars.UPPER), repairs.first_tokens - 1
                )
                & (before == ord(" ")),
                "before_colon_or_comma": is_one_of(at(text.codes, ends), ":,"),
                "before_space_or_closer": has(after, chars.SPACE | chars.CLOSER),
                "before_capitalized": has(after, chars.SPACE)
                & text.has_at(text.stepped(ends, 1), chars.UPPER),
                "in_first_language": languages == 0,
                "in_first_script": at(lexicon.scripts.families, languages) == 0,
            }
        )

    def _passage(self, columns: Columns, spans: Spans, repairs: Repairs) -> None:
        passages, count = repairs.passages, spans.passage_count()
        kinds = self.counts(spans.text)
        inside = self.counts.in_ranges(kinds, repairs.starts, repairs.ends)
        columns.add_block("inside.", self.counts.kind_names, inside)
        # The first place of the text belongs to no span.
        around = self.counts.by_group(kinds[1:], spans.passages[1:], count).index_select(1, passages) - inside
        columns.add_block("around.", self.counts.kind_names, around)
        columns.add_block("passage.", findings.SURROUNDINGS, at(spans.surroundings, passages).t())

        uses = self.counts.uses(repairs.words.defenses)
        used = (
            uses.new_zeros([uses.size(0), repairs.count()]).index_add_(1, repairs.owners, uses).clamp_max_(1)
        )
        columns.add_block("uses.", self.counts.defense_names, used)
        others = (
            used.new_zeros([used.size(0), count]).index_add_(1, passages, used).index_select(1, passages)
            - used
        )
        columns.add_block("others_use.", self.counts.defense_names, others)

        # One odd word said four times is not four signs of an attack.
        readings = (passages << 32) + at(repairs.words.words, repairs.first_words)
        ordered = readings.sort()[0]
        echoes = torch.searchsorted(ordered, readings, right=True) - torch.searchsorted(ordered, readings) - 1
        other_count = at(torch.bincount(passages), passages) - 1
        alike, sizes = (others * used).amax(0), at(spans.passage_sizes, passages) + 1
        columns.add(
            {
                "others.count": other_count,
                "others.alike": alike,
                "others.echoes": echoes,
                "others.alike_percent": 100 * alike // sizes,
                "others.percent": 100 * other_count // sizes,
            }
        )

"""What is known of a place where a term may hide."""

import torch
from torch import Tensor, nn

from normalizer.decoder.columns import Columns, Counts
from normalizer.decoder.features import honest_tokens
from normalizer.decoder.readings import Candidates
from normalizer.decoder.search import is_deliberate
from normalizer.decoder.spans import Spans
from normalizer.lexicon import words
from normalizer.lexicon.lexicon import cost_of, has_trait, pair_costs, spelling_lengths, words_in
from normalizer.matching import odd_spans
from normalizer.tensors.hashing import TextHashes
from normalizer.tensors.ranges import at, between, has, last_true, near, next_true, totals_before
from normalizer.tensors.word_filter import holds
from normalizer.text import chars


class Features(nn.Module):
    def __init__(self, defenses: int) -> None:
        super().__init__()
        self.counts = Counts(defenses)

    def forward(self, spans: Spans, found: Candidates, before: Tensor, after: Tensor) -> Columns:
        """`before` and `after` are the words beside each, in the first language."""
        text, lexicon, columns = spans.text, spans.lexicon, Columns()
        starts, ends, word_ids, prices, defenses = found
        firsts, lasts = at(spans.token_indexes, starts), at(spans.token_indexes, ends - 1)
        columns.add_sums("token.", honest_tokens(spans), firsts, lasts + 1)
        kinds = self.counts(text)
        inside = self.counts.in_ranges(kinds, starts, ends)
        columns.add_block("inside.", self.counts.kind_names, inside)
        # So far around it, a cover is plain to see.
        lows = torch.maximum(at(spans.tokens.starts, firsts), starts - 16).minimum(starts)
        highs = torch.minimum(at(spans.tokens.ends, lasts), ends + 16).maximum(ends)
        columns.add_block(
            "around.", self.counts.kind_names, self.counts.in_ranges(kinds, lows, highs) - inside
        )
        columns.add_block("before.", self.counts.kind_names, self.counts.in_ranges(kinds, starts - 1, starts))
        columns.add_block("after.", self.counts.kind_names, self.counts.in_ranges(kinds, ends, ends + 1))
        columns.add_block("uses.", self.counts.defense_names, self.counts.uses(defenses))
        columns.add_block(
            "post.", odd_spans.SURROUNDINGS, at(spans.surroundings, at(spans.passages, starts)).t()
        )

        # The letters that touch it, up to a hump; all of them with it; and itself.
        is_stop = ~text.has(chars.LETTER)
        lefts = at(last_true(is_stop.roll(1) | spans.opens_hump), starts)
        rights = at(next_true(is_stop | spans.opens_hump), ends)
        languages = at(spans.languages, starts)
        likeness = TextHashes(at(lexicon.scripts.smalls, spans.letter_rows + spans.nearest_letters))
        solid = ~text.has(chars.SOLID)
        hashes = [
            spans.hashes.of(lefts, starts),
            spans.hashes.of(ends, rights),
            spans.hashes.of(lefts, rights),
            spans.hashes.of(starts, ends),
            likeness.of(at(last_true(solid), starts - 1) + 1, at(next_true(solid), ends)),
        ]
        parts = "left right whole typed likeness"
        part_ids = words_in(lexicon, torch.cat(hashes), languages.repeat(len(hashes)))
        traits = at(lexicon.traits, part_ids).view(len(hashes), -1)
        columns.add_block("cost.", parts, cost_of(lexicon, part_ids).view_as(traits))
        columns.add_block("established.", parts, (traits & words.ESTABLISHED).clamp_max_(1))
        columns.add_block("standalone.", parts, (traits & words.STANDALONE).clamp_max_(1))
        columns.add_block("name.", parts, (traits & words.NAME).clamp_max_(1))
        columns.add_block("term.", parts, traits & words.SENSITIVE)
        columns.add_block("attested.", parts, holds(lexicon.attested, torch.cat(hashes)).view_as(traits))

        own_costs, places = cost_of(lexicon, word_ids), torch.arange(starts.size(0))
        count = places.size(0)
        pairs = pair_costs(
            lexicon,
            torch.cat([before, word_ids, after]),
            torch.cat([places, places + count]),
            torch.cat([places + count, places + 2 * count]),
        )
        first_letters = near(lexicon.spellings, near(lexicon.spelling_starts, word_ids))
        columns.add(
            {
                "length": ends - starts,
                "letters": spelling_lengths(lexicon, word_ids),
                "tokens": lasts - firsts,
                "letters_before": starts - lefts,
                "letters_after": rights - ends,
                "token_before": starts - at(spans.tokens.starts, firsts),
                "token_after": at(spans.tokens.ends, lasts) - ends,
                "own_cost": own_costs,
                "disguise_cost": prices - own_costs,
                "gain": between(spans.honest_totals, starts, ends) - prices,
                "taboo": has_trait(lexicon, word_ids, words.TABOO),
                "is_slip": ~is_deliberate(spans, starts, ends),
                "same_first_letter": first_letters == at(spans.letters, starts),
                "opens_with_capital": has(at(text.flags, starts), chars.UPPER),
                "humps": between(totals_before(spans.opens_hump), starts + 1, ends),
                "cost_after_previous": pairs[:count],
                "cost_of_next": pairs[count:],
                "after_familiar": has_trait(lexicon, before, words.ESTABLISHED),
                "before_familiar": has_trait(lexicon, after, words.ESTABLISHED),
                "in_first_language": languages == 0,
                "in_first_script": at(lexicon.scripts.families, languages) == 0,
            }
        )
        return columns

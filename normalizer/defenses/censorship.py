"""Masked letters: `st*pid` reads `stupid`, and `k***` and `k#*!` read `kill`.

One or two asterisks may hide any word. Longer masks, other marks, and an asterisk that stands for two
letters (`f*king`) hide only sensitive terms.
Left alone: emphasis (`*really*`), footnote marks, and words that are masked whole.
"""

import torch
from torch import Tensor

from normalizer.decoder.readings import Candidates, Readings, no_candidates, no_readings, select_candidates
from normalizer.decoder.spans import Spans
from normalizer.defenses.base import GuessDefense, WordDefense
from normalizer.model import chars, costs, words
from normalizer.model.hashing import look_up
from normalizer.model.lexicon import cost_of, keys_of
from normalizer.model.parameters import CensorshipCosts
from normalizer.model.tensors import (
    at,
    between,
    filled,
    find,
    holds_anywhere,
    is_one_of,
    runs,
    spread,
    sum_by,
    totals_before,
)
from normalizer.tables.hash_tables import hashes_of, table_of
from normalizer.tables.materials import Materials, WordList


class Censorship(WordDefense):
    hides_taboo = True

    costs: CensorshipCosts

    def __init__(self, materials: Materials) -> None:
        super().__init__("censorship", materials.parameters.censorship.doubt)
        self.costs = materials.parameters.censorship

    def forward(self, spans: Spans) -> Readings:
        text = spans.text
        is_symbol = is_one_of(text.codes, "*#%&@$")
        starts, ends = runs(is_symbol | is_one_of(text.codes, "!?_-.^+~="))
        if starts.size(0) == 0:
            return no_readings()
        lengths = ends - starts
        symbols = between(totals_before(is_symbol), starts, ends)
        # At a word's end, `!!!` and `...` are punctuation, while `___` and `#*!` are masks.
        first_codes = at(text.codes, starts)
        is_blank = is_one_of(first_codes, "_-") & (first_codes == at(text.codes, starts + 1))
        masks = find(
            self._hides_letters(spans, starts, ends, symbols, is_blank) & (lengths <= self.costs.longest_mask)
        )
        if masks.size(0) == 0:
            return no_readings()

        is_sure = (symbols > 0) & (lengths > 1) | is_blank | (first_codes == ord("*"))
        is_open = (lengths <= self.costs.longest_open_mask) & is_one_of(first_codes, "*#%")
        is_open &= is_one_of(at(text.codes, ends - 1), "*#%")
        rows, positions = spread(at(starts, masks), at(lengths, masks))
        masks = at(masks, rows)
        prices = torch.where(at(is_sure, masks), self.costs.sure_mask, self.costs.possible_mask)
        defenses = self.bit + costs.TERMS_ONLY * ~at(is_open, masks)
        return Readings(positions, positions + 1, filled(positions, costs.ANY_LETTER), prices, defenses)

    def _hides_letters(
        self, spans: Spans, starts: Tensor, ends: Tensor, symbols: Tensor, is_blank: Tensor
    ) -> Tensor:
        text, chunks = spans.text, spans.chunks
        follows_letter, precedes_letter = text.has_at(starts - 1, chars.SOLID), text.has_at(ends, chars.SOLID)
        is_inside = follows_letter & precedes_letter
        is_at_edge = follows_letter & ((symbols > 0) | is_blank) | precedes_letter & (
            symbols == ends - starts
        )
        if not holds_anywhere(is_inside | is_at_edge):
            return is_inside
        in_chunks = at(spans.chunk_indexes, starts)
        is_emphasis = (text.codes_at(chunks.core_starts - 1) == ord("*")) & (
            text.codes_at(chunks.core_ends) == ord("*")
        )
        is_mask = is_inside | is_at_edge & ~at(is_emphasis, in_chunks)

        is_punctuation = is_mask & (symbols == 0) & ~is_blank
        # `wait...what` is too long to be one word.
        is_mask &= ~is_punctuation | at(
            chunks.core_ends - chunks.core_starts <= self.costs.longest_punctuated, in_chunks
        )
        in_spans = at(spans.span_indexes, starts)
        is_cut_up = is_punctuation & at(
            sum_by(in_spans, is_punctuation, text.post_count()) > self.costs.most_punctuation_masks, in_spans
        )
        return (
            is_mask
            & ~is_cut_up
            & at(sum_by(in_chunks, is_mask, chunks.count()) <= self.costs.most_masks, in_chunks)
        )


def _short_masks(listed: WordList) -> Tensor:
    """From each taboo term with two inner letters under one asterisk, to the commonest such term."""
    found: dict[tuple[str, int], int] = {}
    for word_id in find(listed.traits[: listed.writable_count] & words.TABOO).tolist():
        term, language = listed.texts[word_id], int(listed.word_languages[word_id])
        for start in range(1, len(term) - 2):
            found.setdefault((f"{term[:start]}*{term[start + 2 :]}", language), word_id)
    word_ids = torch.tensor([*found.values()], dtype=torch.int64)
    return table_of(
        keys_of(hashes_of([masked for masked, _ in found]), listed.word_languages[word_ids]), word_ids
    )


class ShortMasks(GuessDefense):
    hides_taboo = True

    def __init__(self, materials: Materials) -> None:
        super().__init__("censorship", materials.parameters.censorship.doubt)
        self.mask_cost = 2 * materials.parameters.censorship.sure_mask
        self.terms = _short_masks(materials.words)

    def forward(self, spans: Spans) -> Candidates:
        if not holds_anywhere(spans.text.codes == ord("*")):
            return no_candidates()
        starts, ends = spans.chunks.core_starts, spans.chunks.core_ends
        word_ids = look_up(self.terms, keys_of(spans.core_hashes, at(spans.languages, starts)))
        prices = cost_of(spans.lexicon, word_ids) + self.mask_cost
        return select_candidates(
            Candidates(starts, ends, word_ids, prices, filled(starts, self.bit)), find(word_ids)
        )

"""Writes the chosen words out, in the case in which they were typed."""

from collections.abc import Sequence
from typing import Final, NamedTuple

import torch
from torch import Tensor, nn

from normalizer.model.decoder.proposers import WordDefense, bits_of
from normalizer.model.decoder.readings import Candidates, select_candidates
from normalizer.model.decoder.search import Path
from normalizer.model.decoder.spans import Spans
from normalizer.model.lexicon import words
from normalizer.model.lexicon.lexicon import cost_of, has_trait
from normalizer.model.schema import parameters
from normalizer.model.tensors.ranges import (
    at,
    expand,
    find,
    following,
    holds_anywhere,
    interleave,
    is_one_of,
    near,
    nothing,
    spread,
    sum_over,
    totals_before,
)
from normalizer.model.text import chars


class Replacements(NamedTuple):
    """The arguments of `Batch.repair`."""

    starts: Tensor
    ends: Tensor
    codes: Tensor
    lengths: Tensor
    defenses: Tensor
    uncertainties: Tensor


def no_replacements() -> Replacements:
    none = nothing()
    return Replacements(none, none, none.int(), none, none, none)


class Writing(nn.Module):
    CURLY_APOSTROPHE: Final[int] = ord("\N{RIGHT SINGLE QUOTATION MARK}")

    def __init__(self, defenses: Sequence[WordDefense]) -> None:
        super().__init__()
        self.only_gaps = bits_of(defense for defense in defenses if defense.keeps_letters)

    def forward(self, spans: Spans, path: Path, first_choices: Tensor, uncertainties: Tensor) -> Replacements:
        """`first_choices` are the letters `respelled` reads, by position. `uncertainties` are by word."""
        changed = find(path.chosen.defenses)
        if changed.size(0) == 0:
            return no_replacements()
        repaired = select_candidates(path.chosen, changed)
        has_same_letters = (repaired.defenses & self.only_gaps) == repaired.defenses
        is_titled, is_shouted = self._case(spans, repaired)
        letters, lengths = self._spelled(spans, repaired, is_titled, is_shouted)
        sources = totals_before(lengths)[:-1]
        is_as_typed = (repaired.words < words.POSSESSIVE) | (lengths == 0)
        if holds_anywhere(is_as_typed | has_same_letters):
            typed, typed_lengths = self._typed(
                spans, repaired, has_same_letters, first_choices, is_titled, is_shouted
            )
            # Where only gaps changed, the letters as typed keep a case such as that of `McDonald`.
            is_as_typed |= has_same_letters & (typed_lengths == lengths)
            sources = torch.where(is_as_typed, totals_before(typed_lengths)[:-1] + letters.size(0), sources)
            letters, lengths = torch.cat([letters, typed]), torch.where(is_as_typed, typed_lengths, lengths)
        spaces = at(path.needs_space, changed).long()
        pool = torch.cat([letters.new_full([1], ord(" ")), letters])
        codes = at(
            pool, expand(interleave(torch.zeros_like(sources), sources + 1), interleave(spaces, lengths))
        )
        return Replacements(
            repaired.starts,
            repaired.ends,
            codes,
            lengths + spaces,
            repaired.defenses,
            at(uncertainties, changed),
        )

    def _case(self, spans: Spans, repaired: Candidates) -> tuple[Tensor, Tensor]:
        """Whether each word starts with a capital, and whether it is all capitals."""
        text, lexicon, starts, ends = spans.text, spans.lexicon, repaired.starts, repaired.ends
        is_plain = text.has(chars.PLAIN)
        capitals = sum_over(is_plain & text.has(chars.UPPER), starts, ends)
        smalls = sum_over(is_plain & text.has(chars.LOWER), starts, ends)
        opens_with_capital = text.has_at(starts, chars.UPPER)
        opens_plainly = at(is_plain, starts) & ~text.has_at(starts + 1, chars.DIGIT) | (
            at(spans.letters, starts) == self._first_letters(spans, repaired)
        )
        is_shouted = (smalls == 0) & (capitals > (opens_with_capital & opens_plainly).long()) | (
            capitals > 2 * smalls + 1
        )

        # A first character that had to be read, as in `$tupid` or `Ťhe`, says little about its case.
        passages = at(spans.passages, starts)
        is_hidden = at(
            torch.bincount(passages, minlength=spans.passage_count()) >= parameters.FEWEST_REPAIRS, passages
        )
        is_hidden &= at(text.count_flag_by_post(chars.UPPER) > 0, at(spans.span_indexes, starts))
        opens_sentence = text.has_at(starts - 1, chars.BOUNDARY) & at(
            spans.opens_post, at(spans.span_indexes, starts)
        )
        opens_sentence |= text.has_at(starts - 1, chars.SPACE) & is_one_of(
            text.codes_at(text.stepped(starts, -2)), ".!?"
        )
        is_name = has_trait(lexicon, repaired.words, words.NAMELIKE) & ~has_trait(
            lexicon, repaired.words, words.STANDALONE
        )
        is_name |= repaired.words == words.UNKNOWN
        is_name &= ~text.has_at(starts - 1, chars.SOLID)
        is_uncommon = cost_of(lexicon, repaired.words) > parameters.COMMON_COST
        is_guessed = is_hidden & (opens_sentence | is_name) | opens_with_capital & (
            opens_sentence | is_uncommon
        )
        return torch.where(opens_plainly, opens_with_capital, is_guessed), is_shouted

    def _first_letters(self, spans: Spans, repaired: Candidates) -> Tensor:
        return near(spans.lexicon.spellings, near(spans.lexicon.spelling_starts, repaired.words))

    def _typed(
        self,
        spans: Spans,
        repaired: Candidates,
        has_same_letters: Tensor,
        first_choices: Tensor,
        is_titled: Tensor,
        is_shouted: Tensor,
    ) -> tuple[Tensor, Tensor]:
        """The letters and digits of each range, or its first choices of letters where they were disguised."""
        text = spans.text
        lengths = repaired.ends - repaired.starts
        rows, positions = spread(repaired.starts, lengths)
        is_same, letters = at(has_same_letters, rows), at(first_choices, positions)
        is_tail = at(repaired.words, rows) == words.TAIL
        kept = find(torch.where(is_same | is_tail, text.has_at(positions, chars.SOLID), letters > 0))
        positions, rows = at(positions, kept), at(rows, kept)
        codes = at(text.codes, positions)
        letters = torch.where(at(is_tail, kept), at(spans.nearest_letters, positions), at(letters, kept))
        is_capital = at(is_shouted, rows) | at(is_titled, rows) & (positions == at(repaired.starts, rows))
        is_same = at(is_same, kept) | (at(spans.letters, positions) == letters)
        return torch.where(
            is_same, codes, self._codes(spans, letters, is_capital, positions, rows)
        ), torch.bincount(rows, minlength=lengths.size(0))

    def _spelled(
        self, spans: Spans, repaired: Candidates, is_titled: Tensor, is_shouted: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Each word from the lexicon; nothing for one that it cannot write."""
        text, lexicon = spans.text, spans.lexicon
        firsts = near(lexicon.spelling_starts, repaired.words).long()
        lengths = near(lexicon.spelling_starts, repaired.words + 1).long() - firsts
        rows, offsets = spread(firsts, lengths)
        letters = at(lexicon.spellings, offsets).long()

        is_small = text.has_at(repaired.starts, chars.PLAIN) & text.has_at(repaired.starts, chars.LOWER)
        is_titled = is_titled | has_trait(lexicon, repaired.words, words.CAPITALIZED) & ~is_small
        is_capital = at(is_shouted, rows).index_fill_(
            0, at(totals_before(lengths), find(is_titled & (lengths > 0))), True
        )
        is_curly = sum_over(text.codes == self.CURLY_APOSTROPHE, repaired.starts, repaired.ends) > 0
        is_curly = at(is_curly, rows) & (letters == chars.APOSTROPHE_LETTER)
        codes = self._codes(spans, letters, is_capital, at(repaired.starts, rows), rows)
        return codes.masked_fill_(is_curly, self.CURLY_APOSTROPHE), lengths

    def _codes(
        self, spans: Spans, letters: Tensor, is_capital: Tensor, positions: Tensor, rows: Tensor
    ) -> Tensor:
        """`positions` tell each letter's language, and `rows` its word."""
        scripts, own_letters = spans.lexicon.scripts, at(spans.letter_rows, positions) + letters
        is_last = rows != following(rows, -1)
        small = torch.where(is_last, at(scripts.finals, own_letters), at(scripts.smalls, own_letters))
        return torch.where(is_capital, at(scripts.capitals, own_letters), small)

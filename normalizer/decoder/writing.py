"""Writes the chosen words out, in the case in which they were typed."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from normalizer.catalog import mask_of
from normalizer.decoder.readings import Candidates, select_candidates
from normalizer.decoder.search import Path
from normalizer.decoder.spans import Spans
from normalizer.model import chars, words
from normalizer.model.tensors import (
    at,
    between,
    expand,
    find,
    following,
    has,
    interleave,
    near,
    owners,
    totals_before,
)


class Replacements(NamedTuple):
    """The arguments of `Batch.replace`, in any order of ranges."""

    starts: Tensor
    ends: Tensor
    codes: Tensor
    lengths: Tensor
    defenses: Tensor


class Writing(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.merged_words = mask_of(["merged_words"])
        self.only_gaps = mask_of(["separators", "split_words", "merged_words"])
        self.folding = mask_of(["homoglyphs", "accents"])

    def forward(self, spans: Spans, path: Path) -> Replacements:
        starts, ends, word_ids, prices, defenses = path.chosen
        defenses = defenses | self.merged_words * (path.needs_space | following(path.needs_space))
        changed = find(defenses)
        repaired = select_candidates(Candidates(starts, ends, word_ids, prices, defenses), changed)
        typed, typed_lengths = self._typed_letters(spans, repaired)
        spelled, spelled_lengths = self._spelled(spans, repaired)

        # Where only gaps changed, the letters as typed keep a case such as that of `McDonald`.
        is_as_typed = ((repaired.defenses & self.only_gaps) == repaired.defenses) & (
            typed_lengths == spelled_lengths
        )
        is_as_typed |= repaired.words < words.POSSESSIVE
        is_as_typed |= repaired.words >= spans.lexicon.spelling_starts.size(0) - 1
        lengths = torch.where(is_as_typed, typed_lengths, spelled_lengths)
        typed_starts, spelled_starts = totals_before(typed_lengths)[:-1], totals_before(spelled_lengths)[:-1]
        sources = 1 + torch.where(is_as_typed, typed_starts, spelled_starts + typed.size(0))
        spaces = at(path.needs_space, changed).long()
        pool = torch.cat([typed.new_full([1], ord(" ")), typed, spelled])
        codes = at(pool, expand(interleave(torch.zeros_like(sources), sources), interleave(spaces, lengths)))
        return Replacements(repaired.starts, repaired.ends, codes, lengths + spaces, repaired.defenses)

    def _typed_letters(self, spans: Spans, repaired: Candidates) -> tuple[Tensor, Tensor]:
        """The letters and digits of each range, with look-alikes made plain where the reading did so."""
        text, alphabet = spans.text, spans.text.alphabet
        positions = expand(repaired.starts, repaired.ends - repaired.starts)
        rows = owners(repaired.ends - repaired.starts)
        solid = find(text.has_at(positions, chars.SOLID))
        positions, rows = at(positions, solid), at(rows, solid)
        codes = at(text.codes, positions)
        letters = at(alphabet.nearest_letters, codes).long()
        is_first = positions == at(repaired.starts, rows)
        is_capital = text.has_at(positions, chars.UPPER) & (
            is_first | text.has_at(positions - 1, chars.UPPER)
        )
        plain = torch.where(is_capital, at(alphabet.upper_codes, letters), at(alphabet.lower_codes, letters))
        folds = has(at(repaired.defenses, rows), self.folding) & ~text.has_at(
            positions, chars.PLAIN | chars.DIGIT
        )
        return torch.where(folds, plain, codes), torch.bincount(rows, minlength=repaired.starts.size(0))

    def _spelled(self, spans: Spans, repaired: Candidates) -> tuple[Tensor, Tensor]:
        """Each word from the lexicon: in capitals, with a capital, or in small letters."""
        text, alphabet, lexicon = spans.text, spans.text.alphabet, spans.lexicon
        starts, ends = repaired.starts, repaired.ends
        firsts = near(lexicon.spelling_starts, repaired.words).long()
        lengths = near(lexicon.spelling_starts, repaired.words + 1).long() - firsts
        letters = at(lexicon.spellings, expand(firsts, lengths)).long()
        rows = owners(lengths)

        is_plain = text.has(chars.PLAIN)
        capitals = between(totals_before(is_plain & text.has(chars.UPPER)), starts, ends)
        smalls = between(totals_before(is_plain & text.has(chars.LOWER)), starts, ends)
        opens_with_capital = text.has_at(starts, chars.UPPER)
        is_shouted = (smalls == 0) & (capitals > opens_with_capital.long()) | (capitals > 2 * smalls + 1)
        # A first character that had to be read, as in `I2ead` or `Ťhe`, shows no case unless a sentence starts.
        opens_sentence = text.has_at(starts - 1, chars.BOUNDARY) | ~text.has_at(starts - 2, chars.SOLID)
        first_letters = near(lexicon.spellings, firsts).long()
        is_titled = opens_with_capital & (
            (at(spans.letters, starts) == first_letters)
            | opens_sentence
            | text.has_at(starts, chars.PLAIN) & text.has_at(starts + 1, chars.LOWER)
        )
        second_letters = near(lexicon.spellings, firsts + 1)
        is_alone = (lengths == 1) | (second_letters == spans.letter_count())
        is_titled |= (
            is_alone
            & (at(alphabet.lower_codes, first_letters) == ord("i"))
            & (at(text.codes, starts) != ord("i"))
        )
        is_capital = at(is_shouted, rows)
        is_capital.index_fill_(0, at(totals_before(lengths), find(is_titled & (lengths > 0))), True)
        codes = torch.where(is_capital, at(alphabet.upper_codes, letters), at(alphabet.lower_codes, letters))

        is_curly = between(totals_before(text.codes == 0x2019), starts, ends) > 0
        return codes.masked_fill_((letters == spans.letter_count()) & at(is_curly, rows), 0x2019), lengths

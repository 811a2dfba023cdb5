"""Clears the separators that fell between words: `k;i;l;l; ;t;h;e;m` leaves `kill; ;them` behind."""

from typing import Final

import torch
from torch import Tensor, nn

from normalizer.catalog import mask_of
from normalizer.decoder.search import Path
from normalizer.decoder.spans import Spans
from normalizer.decoder.writing import Replacements
from normalizer.model import chars
from normalizer.model.tensors import (
    at,
    between,
    expand,
    filled,
    find,
    has,
    is_one_of,
    owners,
    previous,
    sum_by,
    totals_before,
)


class Leftovers(nn.Module):
    # With fewer repaired words, what stands between them is taken as meant.
    FEWEST_WORDS: Final[int] = 2
    ELLIPSIS: Final[int] = ord("\N{HORIZONTAL ELLIPSIS}")

    def __init__(self) -> None:
        super().__init__()
        self.bit = mask_of(["separators"])

    def forward(self, spans: Spans, path: Path) -> Replacements:
        text, chosen = spans.text, path.chosen
        passages = at(spans.passages, chosen.starts)
        is_separated = has(chosen.defenses, self.bit)
        held_spaces = between(totals_before(text.has(chars.SPACE)), chosen.starts, chosen.ends) > 0
        is_spaced = self._is_common(spans, passages, is_separated & held_spaces)
        is_punctuated = self._is_common(spans, passages, is_separated & ~held_spaces)

        lengths = (chosen.starts - path.gap_starts) * (is_spaced | is_punctuated)
        positions, gaps = expand(path.gap_starts, lengths), owners(lengths)
        count = lengths.size(0)
        codes = at(text.codes, positions)
        is_space = text.has_at(positions, chars.SPACE)
        spaces = sum_by(gaps, is_space, count)
        is_last_gap = chosen.starts == chosen.ends

        # Of a gap's whitespace, the last plain space stays, or else the last of any kind.
        ranks = (positions + text.size() * (codes == ord(" "))) * is_space
        keeps_space = ranks == at(torch.zeros_like(lengths).scatter_reduce_(0, gaps, ranks, "amax"), gaps)
        is_hyphen = (lengths == spaces + 1) & (spaces <= 2) & (sum_by(gaps, codes == ord("-"), count) == 1)
        is_spare = is_space & at(is_spaced, gaps) & (~keeps_space | at(is_last_gap | is_hyphen, gaps))

        is_mark = is_one_of(codes, ".,;:!?-'_*~") | (codes == self.ELLIPSIS)
        is_mark &= at(is_punctuated, gaps)
        is_stray, is_meant = self._marks(spans, path, positions, gaps, is_mark, is_space)
        is_spare |= is_stray

        # `k.i.l.l.t.h.e.m`: the one mark between two repaired words stands for a space.
        is_joint = (
            (spaces == 0) & is_separated & previous(is_separated) & (sum_by(gaps, is_mark, count) == lengths)
        )
        is_joint &= text.codes_at(path.gap_starts) == text.codes_at(chosen.starts + 1)
        becomes_space = is_meant & at(is_joint & (lengths == 1), gaps)
        changed = find(is_spare | becomes_space)
        starts, new_lengths = at(positions, changed), at(becomes_space, changed).long()
        new_codes = torch.full([int(new_lengths.sum())], ord(" "), dtype=torch.int32)
        return Replacements(starts, starts + 1, new_codes, new_lengths, filled(starts, self.bit))

    def _is_common(self, spans: Spans, passages: Tensor, condition: Tensor) -> Tensor:
        counts = sum_by(passages, condition, spans.passage_count())
        words = torch.bincount(passages, minlength=spans.passage_count())
        return at((counts >= self.FEWEST_WORDS) & (counts * 4 >= words), passages)

    def _marks(
        self, spans: Spans, path: Path, positions: Tensor, gaps: Tensor, is_mark: Tensor, is_space: Tensor
    ) -> tuple[Tensor, Tensor]:
        """By position in a gap: whether it is an inserted mark, and whether it is the one that was meant."""
        text, chosen = spans.text, path.chosen
        count = chosen.starts.size(0)
        codes = at(text.codes, positions)
        gap_firsts = at(totals_before(torch.bincount(gaps, minlength=count)), gaps)
        spaces_before = totals_before(is_space)
        leads_word = is_mark & (spaces_before[:-1] > at(spaces_before, gap_firsts))
        leads_word &= ~text.has_at(at(chosen.starts, gaps), chars.BOUNDARY)
        # Three dots are one mark.
        is_unit = is_mark & ~leads_word & ~((codes == ord(".")) & (text.codes_at(positions - 1) == ord(".")))
        units_before = totals_before(is_unit)
        ordinals = units_before[:-1] - at(units_before, gap_firsts)
        units = sum_by(gaps, is_unit, count)

        # Marks that lead words show that the separators ran across the gaps. A lone mark after a word
        # is then one of them, unless it plainly ends a sentence or a clause.
        is_led = sum_by(gaps, leads_word, count) > 0
        passages = at(spans.passages, chosen.starts)
        runs_across = at(sum_by(passages, is_led, spans.passage_count()) >= self.FEWEST_WORDS, passages)
        is_spaced = sum_by(gaps, is_space, count) > 0
        ends_sentence = at(text.has_at(chosen.starts, chars.UPPER) & ~is_led, gaps) & is_one_of(codes, ".!?")
        is_trusted = (
            at(~runs_across | ~is_spaced, gaps) | ends_sentence | (codes == ord(",")) & ~at(is_led, gaps)
        )
        # The post's last mark is its own.
        is_last_gap = at(chosen.starts == chosen.ends, gaps)
        is_trusted |= is_last_gap
        is_meant = is_unit & torch.where(at(units, gaps) > 1, ordinals == 1, is_trusted)
        return is_mark & ~is_meant, is_meant

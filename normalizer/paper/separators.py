"""Insertion by rule: `a.ug;m!ented` and `a u g m e n t e d` read `augmented`.

Left alone: links, abbreviations, and words with a single run of inner punctuation.
"""

from typing import Final

import torch
from torch import Tensor

from normalizer.defenses.base import FinalDefense
from normalizer.lexicon import words
from normalizer.lexicon.lexicon import Lexicon
from normalizer.model.tables import Tables
from normalizer.tensors.ranges import (
    at,
    between,
    consecutive,
    expand,
    find,
    following,
    is_one_of,
    previous,
    runs,
    totals_before,
)
from normalizer.text import chars
from normalizer.text.batch import Batch
from normalizer.text.changes import History
from normalizer.triage.addresses import is_address, tokens_of
from normalizer.triage.shapes import Shapes


class InsertedCharacters(FinalDefense):
    FEWEST_RUNS: Final[int] = 2
    FEWEST_LETTERS: Final[int] = 4
    LONGEST_ABBREVIATION: Final[int] = 3
    ELLIPSIS: Final[int] = ord("\N{HORIZONTAL ELLIPSIS}")

    def __init__(self, tables: Tables) -> None:
        super().__init__("separators", reads_every_post=True)

    def forward(self, batch: Batch, lexicon: Lexicon, history: History) -> None:
        positions = torch.cat([self._inner_marks(batch, lexicon), self._inner_spaces(batch)]).sort()[0]
        is_within_limit = positions - at(batch.boundaries, batch.posts_at(positions)) <= history.max_length
        starts, ends = consecutive(at(positions, find(is_within_limit)))
        batch.delete(starts, ends, self.bit)

    def _inner_marks(self, batch: Batch, lexicon: Lexicon) -> Tensor:
        tokens = tokens_of(batch)
        is_mark = is_one_of(batch.codes, ".,;:!?") | (batch.codes == self.ELLIPSIS) | batch.has(chars.EMOJI)
        run_counts = between(
            totals_before(is_mark & ~previous(is_mark)), tokens.core_starts, tokens.core_ends
        )
        shapes = Shapes(batch, tokens, find(run_counts >= self.FEWEST_RUNS), lexicon)
        text = shapes.text
        is_dotted = (shapes.lone_letters == shapes.pieces) & (shapes.count_of(".") == shapes.inner_marks)
        is_closed = (shapes.count_flag(chars.LOWER) == 0) & (text.codes_at(shapes.core_ends) == ord("."))
        is_abbreviation = (
            is_dotted
            & (shapes.inner_marks < shapes.pieces)
            & ((shapes.pieces <= self.LONGEST_ABBREVIATION) | is_closed)
        )
        is_abbreviation |= (shapes.count_of(".") == shapes.inner_marks) & is_closed
        is_word = (
            (shapes.count_flag(chars.PLAIN) == shapes.solids)
            & ~is_abbreviation
            & ~is_address(batch, shapes, lexicon)
        )
        # `well...I...think` is three words.
        is_word &= (
            (shapes.strange_pieces > 0) | (shapes.lone_letters > 1) | (shapes.joined_words != words.UNKNOWN)
        )
        positions = expand(shapes.core_starts, shapes.lengths * is_word)
        return at(text.origins, at(positions, find(~text.has_at(positions, chars.SOLID))))

    def _inner_spaces(self, batch: Batch) -> Tensor:
        is_part = batch.has(chars.SOLID | chars.APOSTROPHE)
        is_single = batch.has(chars.PLAIN) & ~previous(is_part) & ~following(is_part)
        is_link = (
            batch.has(chars.SPACE) & ~batch.has(chars.BOUNDARY) & previous(is_single) & following(is_single)
        )
        starts, ends = runs(is_link | is_single)
        positions = expand(starts, (ends - starts) * (ends - starts >= 2 * self.FEWEST_LETTERS - 1))
        return at(positions, find(at(is_link, positions)))

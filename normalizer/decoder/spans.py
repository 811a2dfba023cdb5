"""The text that the decoder reads, and the views of it that its defenses share."""

import torch
from torch import Tensor

from normalizer.model import chars
from normalizer.model.batch import Batch
from normalizer.model.chunks import Chunks
from normalizer.model.hashing import TextHashes, look_up
from normalizer.model.lexicon import Lexicon
from normalizer.model.tensors import (
    at,
    between,
    following,
    last_true,
    marked,
    next_true,
    owners,
    previous,
    totals_before,
)
from normalizer.triage.shapes import pieces_of


class Spans:
    """`text` holds one span a post. The spans of one passage share their evidence."""

    def __init__(
        self,
        text: Batch,
        lexicon: Lexicon,
        span_passages: Tensor,
        passage_sizes: Tensor,
        is_foreign: Tensor,
        was_disguised: Tensor,
        opens_post: Tensor,
    ) -> None:
        self.text = text
        self.lexicon = lexicon
        self.opens_post = opens_post  # by span
        # By passage. A size counts chunks, those outside the spans too.
        self.passage_sizes = passage_sizes
        self.is_foreign = is_foreign
        self.was_disguised = was_disguised

        # By position. A boundary belongs to the span before it.
        self.span_indexes = torch.cat([span_passages.new_zeros([1]), owners(text.boundaries.diff())])
        self.passages = at(torch.cat([span_passages, span_passages.new_zeros([1])]), self.span_indexes)
        self.folded = at(text.alphabet.folded, text.codes)
        self.letters = at(text.alphabet.letters, text.codes)
        is_stop = text.has(chars.SOLID | chars.BOUNDARY)
        # A gap is what lies between two pieces. These give the gap around each of its positions.
        self.gap_starts = last_true(is_stop) + 1
        self.gap_ends = next_true(is_stop)
        # A single space with more than one character on a side; every other gap is made of separators.
        is_part = text.has(chars.SOLID | chars.APOSTROPHE)
        is_long = is_part & (previous(is_part) | following(is_part)) | text.has(chars.APOSTROPHE)
        is_between_parts = (text.codes == ord(" ")) & previous(is_part) & following(is_part)
        self.is_plain_split = is_between_parts & (previous(is_long) | following(is_long))

        self.opens_hump = text.has(chars.UPPER) & previous(text.has(chars.LOWER))

        self.hashes = TextHashes(self.folded)
        self.chunks = Chunks(text, text.boundaries)
        self.chunk_indexes = (marked(self.chunks.starts, text.size()).cumsum(0) - 1).clamp(
            min=0
        )  # by position
        self.core_words = look_up(
            lexicon.table, self.hashes.of(self.chunks.core_starts, self.chunks.core_ends)
        )
        self.piece_starts, self.piece_ends = pieces_of(text)
        self.piece_words = look_up(lexicon.table, self.hashes.of(self.piece_starts, self.piece_ends))
        self.piece_has_latin = (
            between(totals_before(text.has(chars.LATIN)), self.piece_starts, self.piece_ends) > 0
        )

    def passage_count(self) -> int:
        return self.passage_sizes.size(0)

    def piece_indexes(self) -> Tensor:
        """By position: the last piece that has started."""
        return (marked(self.piece_starts, self.text.size()).cumsum(0) - 1).clamp(min=0)

    def letter_count(self) -> int:
        return self.text.alphabet.lower_codes.size(0) - 1

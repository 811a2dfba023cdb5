"""What a chunk is made of. Triage judges unfamiliar chunks by this."""

import torch
from torch import Tensor

from normalizer.model import chars, words
from normalizer.model.batch import Batch
from normalizer.model.chunks import Chunks
from normalizer.model.hashing import TextHashes, look_up
from normalizer.model.lexicon import Lexicon, has_trait
from normalizer.model.tensors import at, between, find, is_one_of, owners, sum_by, totals_before


def pieces_of(text: Batch) -> tuple[Tensor, Tensor]:
    """The runs of letters and the runs of digits: `x-100b` has the pieces `x`, `100` and `b`."""
    is_solid, is_digit = text.has(chars.SOLID), text.has(chars.DIGIT)
    changes = find(is_solid.diff() | is_digit.diff()) + 1
    opening = find(at(is_solid, changes))
    return at(changes, opening), at(changes, opening + 1)


class Shapes:
    """`text` holds the chosen chunks, one a post. Counts are by chosen chunk, and cover its core."""

    def __init__(self, batch: Batch, chunks: Chunks, chosen: Tensor, lexicon: Lexicon) -> None:
        starts = at(chunks.starts, chosen)
        text = batch.excerpt(starts, at(chunks.ends, chosen))
        self.text = text
        self.starts = text.boundaries[:-1] + 1
        self.ends = text.boundaries[1:]
        self.core_starts = at(chunks.core_starts, chosen) - starts + self.starts
        self.core_ends = at(chunks.core_ends, chosen) - starts + self.starts
        self.lengths = self.core_ends - self.core_starts

        folded = at(batch.alphabet.folded, text.codes)
        self.piece_starts, self.piece_ends = pieces_of(text)
        self.piece_chunks = at(owners(text.boundaries.diff()), self.piece_starts - 1)
        self.hashes = TextHashes(folded)
        self.piece_hashes = self.hashes.of(self.piece_starts, self.piece_ends)
        self.is_number_piece = text.has_at(self.piece_starts, chars.DIGIT)
        piece_lengths = self.piece_ends - self.piece_starts
        is_familiar = has_trait(lexicon, look_up(lexicon.table, self.piece_hashes), words.ESTABLISHED)

        count = chosen.size(0)
        self.pieces = torch.bincount(self.piece_chunks, minlength=count)
        self.solids = sum_by(self.piece_chunks, piece_lengths, count)
        self.digits = sum_by(self.piece_chunks, piece_lengths * self.is_number_piece, count)
        self.letters = self.solids - self.digits
        self.inner_marks = self.lengths - self.solids
        self.strange_pieces = sum_by(self.piece_chunks, ~(is_familiar | self.is_number_piece), count)
        self.lone_letters = sum_by(self.piece_chunks, (piece_lengths == 1) & ~self.is_number_piece, count)

        # The word that the core spells without its inner marks.
        solid_ends = self.solids.cumsum(0)
        solid_hashes = TextHashes(at(folded, text.find(chars.SOLID)))
        self.joined_words = look_up(lexicon.table, solid_hashes.of(solid_ends - self.solids, solid_ends))

    def count(self, condition: Tensor) -> Tensor:
        return between(totals_before(condition), self.core_starts, self.core_ends)

    def count_flag(self, flags: int) -> Tensor:
        return self.count(self.text.has(flags))

    def count_of(self, ascii_characters: str) -> Tensor:
        return self.count(is_one_of(self.text.codes, ascii_characters))

    def any_piece(self, condition: Tensor) -> Tensor:
        return sum_by(self.piece_chunks, condition, self.starts.size(0)) > 0

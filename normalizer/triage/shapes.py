"""What a token is made of. Triage judges unfamiliar tokens by this."""

import torch
from torch import Tensor

from normalizer.lexicon import words
from normalizer.lexicon.lexicon import Lexicon, first_language_words, has_trait
from normalizer.tensors.hashing import TextHashes
from normalizer.tensors.ranges import at, between, find, is_one_of, owners, sum_by, totals_before
from normalizer.text import chars
from normalizer.text.batch import Batch
from normalizer.text.tokens import Tokens


def pieces_of(text: Batch) -> tuple[Tensor, Tensor]:
    """The runs of letters and the runs of digits: `x-100b` has the pieces `x`, `100` and `b`."""
    is_solid, is_digit = text.has(chars.SOLID), text.has(chars.DIGIT)
    changes = find(is_solid.diff() | is_digit.diff()) + 1
    opening = find(at(is_solid, changes))
    return at(changes, opening), at(changes, opening + 1)


class Shapes:
    """`text` holds the chosen tokens, one a post. Counts are by chosen token, and cover its core."""

    def __init__(self, batch: Batch, tokens: Tokens, chosen: Tensor, lexicon: Lexicon) -> None:
        starts = at(tokens.starts, chosen)
        text = batch.excerpt(starts, at(tokens.ends, chosen))
        self.text = text
        self.starts = text.boundaries[:-1] + 1
        self.ends = text.boundaries[1:]
        self.core_starts = at(tokens.core_starts, chosen) - starts + self.starts
        self.core_ends = at(tokens.core_ends, chosen) - starts + self.starts
        self.lengths = self.core_ends - self.core_starts

        folded = at(batch.alphabet.folded, text.codes)
        self.piece_starts, self.piece_ends = pieces_of(text)
        self.piece_tokens = at(owners(text.boundaries.diff()), self.piece_starts - 1)
        self.hashes = TextHashes(folded)
        self.piece_hashes = self.hashes.of(self.piece_starts, self.piece_ends)
        self.is_number_piece = text.has_at(self.piece_starts, chars.DIGIT)
        piece_lengths = self.piece_ends - self.piece_starts
        is_familiar = has_trait(lexicon, first_language_words(lexicon, self.piece_hashes), words.ESTABLISHED)

        count = chosen.size(0)
        self.pieces = torch.bincount(self.piece_tokens, minlength=count)
        self.solids = sum_by(self.piece_tokens, piece_lengths, count)
        self.digits = sum_by(self.piece_tokens, piece_lengths * self.is_number_piece, count)
        self.letters = self.solids - self.digits
        self.inner_marks = self.lengths - self.solids
        self.strange_pieces = sum_by(self.piece_tokens, ~(is_familiar | self.is_number_piece), count)
        self.lone_letters = sum_by(self.piece_tokens, (piece_lengths == 1) & ~self.is_number_piece, count)

        # The word that the core spells without its inner marks.
        solid_ends = self.solids.cumsum(0)
        solid_hashes = TextHashes(at(folded, text.find(chars.SOLID)))
        self.joined_words = first_language_words(
            lexicon, solid_hashes.of(solid_ends - self.solids, solid_ends)
        )

    def count(self, condition: Tensor) -> Tensor:
        return between(totals_before(condition), self.core_starts, self.core_ends)

    def count_flag(self, flags: int) -> Tensor:
        return self.count(self.text.has(flags))

    def count_of(self, ascii_characters: str) -> Tensor:
        return self.count(is_one_of(self.text.codes, ascii_characters))

    def any_piece(self, condition: Tensor) -> Tensor:
        return sum_by(self.piece_tokens, condition, self.starts.size(0)) > 0

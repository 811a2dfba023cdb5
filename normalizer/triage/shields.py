"""Addresses of the less obvious kinds, which are never repaired: bare domains, e-mail addresses and paths."""

from typing import Final

import torch
from torch import Tensor, nn

from normalizer.model import chars, words
from normalizer.model.hashing import look_up
from normalizer.model.lexicon import Lexicon, has_trait
from normalizer.model.tensors import at, holds_anywhere, is_one_of, marked, nothing
from normalizer.tables.hash_tables import hashes_of, table_of_words
from normalizer.triage.shapes import Shapes

# Only endings that are no English word or common word ending: `wel.co.me` is no address.
NAME_ENDINGS = (
    "com org net edu gov info biz io uk eu tv fm xyz html htm php pdf txt csv json xml yaml yml jpg jpeg png "
    "gif svg wav zip gz exe dll apk py js css cpp docx xlsx pptx"
)


class Shields(nn.Module):
    # `/k/i/l/l` is no path, and `k.i.l.l.com` no domain.
    SHORTEST_MEAN_PIECE: Final[int] = 2
    # With an unlisted ending, a shorter string is more likely a word with `@` for its `a`.
    SHORTEST_UNLISTED_MAIL: Final[int] = 13

    def __init__(self) -> None:
        super().__init__()
        self.name_endings = table_of_words(NAME_ENDINGS.split())
        self.web_prefix = hashes_of(["www"])

    def forward(self, shapes: Shapes, lexicon: Lexicon) -> Tensor:
        text = shapes.text
        has_long_pieces = shapes.solids >= self.SHORTEST_MEAN_PIECE * torch.minimum(
            shapes.pieces, shapes.inner_marks + 1
        )
        is_address = self._is_path(shapes) & has_long_pieces
        if not holds_anywhere(is_one_of(text.codes, ".:")):
            return is_address

        starts, ends = shapes.piece_starts, shapes.piece_ends
        lengths, after = ends - starts, at(text.codes, ends)
        is_word = ~shapes.is_number_piece & (lengths >= 2)
        is_scheme = is_word & (after == ord(":"))
        is_scheme &= (text.codes_at(ends + 1) == ord("/")) & (text.codes_at(ends + 2) == ord("/"))
        is_web = (shapes.piece_hashes == self.web_prefix) & (after == ord("."))
        is_address |= shapes.any_piece(is_scheme | is_web)
        is_ending = is_word & (at(text.codes, starts - 1) == ord(".")) & text.has_at(starts - 2, chars.SOLID)
        if not holds_anywhere(is_ending):
            return is_address

        is_listed = look_up(self.name_endings, shapes.piece_hashes) > 0
        is_top_level = is_ending & (is_listed | (lengths == 2))
        is_last = ends == at(shapes.core_ends, shapes.piece_chunks)
        is_link = shapes.any_piece(is_top_level & (after == ord("/")) & text.has_at(ends + 1, chars.SOLID))
        # `pla.net` is a word.
        is_name = shapes.any_piece(is_ending & is_listed & is_last) & has_long_pieces
        is_name &= ~has_trait(lexicon, shapes.joined_words, words.ESTABLISHED)

        is_long = at(shapes.solids >= self.SHORTEST_UNLISTED_MAIL, shapes.piece_chunks)
        is_mail = (shapes.count_of("@") == 1) & shapes.any_piece(
            is_last & (is_top_level | is_ending & is_long)
        )
        return is_address | is_link | is_name | is_mail

    def _is_path(self, shapes: Shapes) -> Tensor:
        """`/var/log`, `C:\\Users`, and Reddit's `r/name` and `u/name`; but not leetspeak's `/-/` or `\\/`."""
        text, starts = shapes.text, shapes.core_starts
        if not holds_anywhere(is_one_of(text.codes, "/\\")):
            return marked(nothing(), starts.size(0))
        slashes, backslashes = shapes.count_of("/"), shapes.count_of("\\")
        second = text.codes_at(starts + 1)
        is_rooted = (at(text.codes, starts - 1) == ord("/")) & ~is_one_of(text.codes_at(starts - 2), "-\\/|")
        is_rooted |= (second == ord(":")) | (second == ord("/")) & is_one_of(at(text.codes, starts), "ru")
        is_tidy = slashes + backslashes + shapes.count_of(".-_:~") == shapes.inner_marks
        return is_rooted & is_tidy & ((slashes > 0) != (backslashes > 0)) & text.has_at(starts, chars.LETTER)

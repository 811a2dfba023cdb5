"""Chunks that are never repaired: links, e-mail addresses, paths, hashtags and mentions."""

from typing import Final

import torch
from torch import Tensor, nn

from normalizer.model import chars, words
from normalizer.model.hashing import look_up
from normalizer.model.lexicon import Lexicon, has_trait, step
from normalizer.model.tensors import at, find, is_one_of
from normalizer.tables.hash_tables import table_of_words
from normalizer.triage.shapes import Shapes

# Only endings that are no English word or common word ending: `wel.co.me` is no address.
NAME_ENDINGS = (
    "com org net edu gov info biz io uk eu tv fm xyz html htm php pdf txt csv json xml yaml yml jpg jpeg png "
    "gif svg wav zip gz exe dll apk py js css cpp docx xlsx pptx"
)


class Shields(nn.Module):
    # `/k/i/l/l` is no path.
    SHORTEST_MEAN_SEGMENT: Final[int] = 2
    LONGEST_WORD: Final[int] = 24

    def __init__(self) -> None:
        super().__init__()
        self.name_endings = table_of_words(NAME_ENDINGS.split())

    def forward(self, shapes: Shapes, lexicon: Lexicon) -> Tensor:
        text = shapes.text
        starts, ends = shapes.piece_starts, shapes.piece_ends
        lengths = ends - starts
        before, after = text.codes_at(starts - 1), text.codes_at(ends)
        is_word = ~shapes.is_number_piece & (lengths >= 2)
        is_dotted = is_word & (before == ord(".")) & text.has_at(starts - 2, chars.SOLID)
        is_listed = look_up(self.name_endings, shapes.piece_hashes) > 0
        is_last = ends == at(shapes.core_ends, shapes.piece_chunks)
        is_not_spelled_out = shapes.solids >= self.SHORTEST_MEAN_SEGMENT * shapes.pieces

        is_link = shapes.any_piece(
            is_word
            & (after == ord(":"))
            & (text.codes_at(ends + 2) == ord("/"))
            & (text.codes_at(ends + 1) == ord("/"))
        )
        is_www = (lengths == 3) & (after == ord(".")) & (text.codes_at(starts) | 0x20 == ord("w"))
        is_link |= shapes.any_piece(is_www & (text.codes_at(starts + 1) | 0x20 == ord("w")))
        opens_path = (after == ord("/")) & text.has_at(ends + 1, chars.SOLID) & ((lengths == 2) | is_listed)
        is_link |= shapes.any_piece(is_dotted & opens_path)
        is_name = shapes.any_piece(is_dotted & is_listed & is_last)
        # `pla.net` and `k.i.l.l.com` are no names.
        is_link |= is_name & is_not_spelled_out & ~has_trait(lexicon, shapes.joined_words, words.ESTABLISHED)
        is_mail = (shapes.count_of("@") == 1) & (
            is_name | shapes.any_piece(is_dotted & is_last & (lengths == 2))
        )
        is_mail |= (shapes.count_of("@") == 1) & shapes.any_piece(is_dotted & is_last) & (shapes.solids > 12)

        is_rooted = shapes.follows("/") | (text.codes_at(shapes.core_starts + 1) == ord(":"))
        is_path = is_rooted & is_not_spelled_out & (shapes.count_of("/\\") > 0)
        is_path &= shapes.count_of("/\\.-_:~") == shapes.inner_marks
        is_path &= (shapes.count_of("/") == 0) | (shapes.count_of("\\") == 0)
        is_path &= ~is_one_of(text.codes_at(shapes.core_starts - 2), "-\\/|") & text.has_at(
            shapes.core_starts, chars.LETTER
        )

        is_hashtag = shapes.follows("#") & (shapes.count_of("#*") <= shapes.solids // 4)
        return is_link | is_mail | is_path | is_hashtag | self._is_mention(shapes, lexicon)

    def _is_mention(self, shapes: Shapes, lexicon: Lexicon) -> Tensor:
        """A handle is a mention unless its `@` is the first letter of a word, as in `@sshole`."""
        is_handle = shapes.follows("@") & (shapes.count_of("|\\()[]<>{}^+$!") == 0)
        text = shapes.text
        letters = at(text.alphabet.nearest_letters, text.codes)
        handles = find(is_handle)
        positions = at(shapes.core_starts, handles) - 1
        nodes = torch.ones_like(handles, dtype=torch.int32)
        for _ in range(self.LONGEST_WORD):
            if handles.size(0) == 0:
                break
            nodes = step(lexicon.trie, nodes, at(letters, positions))
            positions = positions + 1
            is_done = positions == at(shapes.core_ends, handles)
            is_word = has_trait(lexicon, at(lexicon.trie.words, nodes), words.ESTABLISHED)
            is_handle.index_fill_(0, at(handles, find(is_done & is_word)), False)
            going = find((nodes > 0) & ~is_done)
            handles, positions, nodes = at(handles, going), at(positions, going), at(nodes, going)
        return is_handle

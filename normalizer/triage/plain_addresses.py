"""The mentions, hashtags and links that `Handles` is sure to shield, found cheaply for the screen."""

from typing import Final

import torch
from torch import Tensor, nn

from normalizer.model import chars, kinds
from normalizer.model.alphabet import Alphabet
from normalizer.model.lexicon import Trie, step
from normalizer.model.tensors import at, expand, find, has, int16, near, windows


def is_kind(characters: Tensor, kind: int) -> Tensor:
    return (characters & int16(kind)).to(torch.bool)


class PlainAddresses(nn.Module):
    # What lies further in is judged as words.
    REACH: Final[int] = 20
    # A shorter name may be one of a row of letters.
    SHORTEST_NAME: Final[int] = 3
    # A mention must have stopped looking like a word by here: `@sshole` has not.
    LETTERS_TRIED: Final[int] = 6

    def __init__(self) -> None:
        super().__init__()
        self.scheme = torch.tensor(list(b"http"), dtype=torch.int32)

    def forward(
        self, codes: Tensor, characters: Tensor, offsets: Tensor, alphabet: Alphabet, trie: Trie
    ) -> Tensor:
        """The positions that they cover. `characters` holds kinds, and `offsets` where each post starts."""
        signs = find(is_kind(characters, kinds.IN_ADDRESS))
        if signs.size(0) == 0:
            return signs
        posts = torch.searchsorted(offsets, signs, right=True)
        sign_codes = at(codes, signs).long()
        is_colon = sign_codes == ord(":")
        starts = signs - is_colon * (len("http") + (near(codes, signs - 1) == ord("s")).long())

        # An address ends at its first doubtful character, which is then judged with what follows it.
        is_end = is_kind(windows(characters, signs + 1, self.REACH), kinds.ENDS_ADDRESS)
        is_end[:, -1].fill_(True)
        ends = torch.minimum(signs + 1 + is_end.max(1)[1], at(offsets, posts))

        first_codes = windows(codes, signs, self.LETTERS_TRIED)
        is_solid = has(at(alphabet.flags, first_codes.view(-1)), chars.SOLID).view_as(first_codes)
        is_link = (windows(codes, starts, len("http")) == self.scheme).all(1)
        is_link &= (first_codes[:, len(":/")] == ord("/")) & is_solid[:, len("://")]
        is_solid &= torch.arange(self.LETTERS_TRIED) < (ends - signs).unsqueeze(1)
        is_name = is_solid[:, 1] & (is_solid[:, self.SHORTEST_NAME] | is_solid[:, self.SHORTEST_NAME + 1])
        letters = at(alphabet.nearest_letters, first_codes.view(-1)).view_as(first_codes)
        # By column from the second: whether the name surely goes on there.
        goes_on = is_solid[:, 1:] | (first_codes[:, 1:] == ord("_")) & is_solid[:, -1:]
        is_name &= (sign_codes == ord("#")) | self._spells_no_word(letters, goes_on, trie)

        is_plain = torch.where(is_colon, is_link, is_name) & (ends - signs > self.SHORTEST_NAME)
        is_plain &= self._opens_chunk(characters, starts, at(offsets, posts - 1))
        return expand(starts, (ends - starts) * is_plain)

    def _opens_chunk(self, characters: Tensor, starts: Tensor, post_starts: Tensor) -> Tensor:
        """Whether at most an opening mark lies between each start and a space or its post's start."""
        before, second_before = near(characters, starts - 1), near(characters, starts - 2)
        offsets = starts - post_starts
        is_quoted = is_kind(before, kinds.OPENER) & ((offsets == 1) | is_kind(second_before, kinds.SPACE))
        return (offsets == 0) | (offsets > 0) & (is_kind(before, kinds.SPACE) | is_quoted)

    def _spells_no_word(self, letters: Tensor, goes_on: Tensor, trie: Trie) -> Tensor:
        """Whether each row leaves the trie while its name goes on."""
        columns = letters.t().int().unbind(0)
        nodes = [step(trie, torch.ones_like(columns[0]), columns[0])]
        for column in columns[1:]:
            nodes.append(step(trie, nodes[-1], column))
        is_alive = torch.stack(nodes, 1).to(torch.bool)
        return ~(is_alive[:, -1] | (is_alive[:, :-1] & ~goes_on).any(1))

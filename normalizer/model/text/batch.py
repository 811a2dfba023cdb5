"""Posts as one flat tensor. This type owns all offsets, so that no defense does sums with them."""

import torch
from torch import Tensor

from normalizer.model.tensors.hashing import TextHashes
from normalizer.model.tensors.ranges import (
    at,
    consecutive,
    expand,
    filled,
    find,
    has,
    int32,
    interleave,
    near,
    owners,
    previous,
    single,
    totals_before,
)
from normalizer.model.text import chars
from normalizer.model.text.chars import Alphabet


class Batch:
    """A boundary, then each post followed by a boundary: no character lacks a neighbour.

    `codes`, `flags` and `origins` are indexed by position. An origin is the position that a character,
    or the one it replaced, had before any edit. `log` gathers rows of (first origin, end origin, defenses,
    uncertainty), where that is what the judge's confidence lacks to 1, in thousandths.
    """

    def __init__(
        self,
        alphabet: Alphabet,
        codes: Tensor,
        origins: Tensor,
        log: list[Tensor],
        boundaries: Tensor | None = None,
        flags: Tensor | None = None,
    ) -> None:
        self.alphabet = alphabet
        self.codes = codes
        self.flags = at(alphabet.flags, codes) if flags is None else flags
        self.origins = origins
        self.boundaries = find(has(self.flags, chars.BOUNDARY)) if boundaries is None else boundaries
        self.log = log
        # By post: its index in the call.
        self.posts = torch.arange(self.boundaries.size(0) - 1)

    def size(self) -> int:
        return self.codes.size(0)

    def post_count(self) -> int:
        return self.boundaries.size(0) - 1

    def lengths(self) -> Tensor:
        return self.boundaries.diff() - 1

    def limits(self, max_length: int) -> Tensor:
        """By post: the position past so many characters, or else its end. A run of blanks counts as one."""
        ends = self.boundaries[1:]
        if self.size() <= max_length or int(self.lengths().max()) <= max_length:
            return ends
        is_blank = self.has(chars.SPACE) & ~self.has(chars.BOUNDARY)
        counted = (~(is_blank & previous(is_blank))).cumsum(0)
        return torch.minimum(
            torch.searchsorted(counted, at(counted, self.boundaries[:-1]) + max_length + 1), ends
        )

    def has(self, flags: int) -> Tensor:
        return has(self.flags, flags)

    def find(self, flags: int) -> Tensor:
        return find(self.has(flags))

    def has_at(self, positions: Tensor, flags: int) -> Tensor:
        return has(near(self.flags, positions), flags)

    def codes_at(self, positions: Tensor) -> Tensor:
        return near(self.codes, positions)

    def stepped(self, positions: Tensor, steps: int) -> Tensor:
        """The positions so many further on, or back. They stop at a boundary, so no post sees another."""
        for _ in range(abs(steps)):
            is_inside = at(self.codes, positions) != int32(chars.BOUNDARY_CODE)
            positions = positions.add(is_inside, alpha=1 if steps > 0 else -1)
        return positions

    def posts_at(self, positions: Tensor) -> Tensor:
        # A search costs 20 times more an item than a running count.
        if positions.size(0) * 20 < self.size():
            return torch.searchsorted(self.boundaries, positions) - 1
        return at(owners(self.boundaries.diff()), positions - 1)

    def count_by_post(self, positions: Tensor) -> Tensor:
        return torch.bincount(self.posts_at(positions), minlength=self.post_count())

    def sum_by_post(self, values: Tensor) -> Tensor:
        return at(totals_before(values), self.boundaries).diff()

    def count_flag_by_post(self, flags: int) -> Tensor:
        return self.sum_by_post(self.has(flags))

    def folded_hashes(self) -> TextHashes:
        return TextHashes(at(self.alphabet.folded, self.codes))

    def likeness_hashes(self) -> TextHashes:
        """With each character taken for the letter that it most resembles."""
        return TextHashes(at(self.alphabet.lower_codes, at(self.alphabet.nearest_letters, self.codes).int()))

    def excerpt(self, starts: Tensor, ends: Tensor) -> "Batch":
        """The ranges as the posts of a new batch, whose origins are positions in this one."""
        lengths = ends - starts + 1
        positions, boundaries = torch.cat([single(0), expand(starts, lengths)]), totals_before(lengths)
        codes = at(self.codes, positions).index_fill_(0, boundaries, chars.BOUNDARY_CODE)
        log: list[Tensor] = []
        flags = at(self.flags, positions).index_fill_(
            0, boundaries, chars.BOUNDARY | chars.SPACE | chars.LINE_BREAK
        )
        return Batch(self.alphabet, codes, positions, log, boundaries, flags)

    def snapshot(self) -> "Batch":
        """As it is now, whatever is done to this one later."""
        log: list[Tensor] = []
        copy = Batch(
            self.alphabet, self.codes.clone(), self.origins, log, self.boundaries, self.flags.clone()
        )
        copy.posts = self.posts
        return copy

    def blanked(self, positions: Tensor) -> "Batch":
        """For reading only: the same characters, with these taken for spaces."""
        flags = self.flags.index_fill(0, positions, chars.SPACE)
        return Batch(self.alphabet, self.codes, self.origins, self.log, self.boundaries, flags)

    def posts_excerpt(self, posts: Tensor) -> "Batch":
        return self.excerpt(at(self.boundaries, posts) + 1, at(self.boundaries, posts + 1))

    def select(self, posts: Tensor) -> "Batch":
        """Some of the posts, as a batch that writes to the same log."""
        part = self.posts_excerpt(posts)
        part.origins = at(self.origins, part.origins)
        part.log = self.log
        part.posts = at(self.posts, posts)
        return part

    def move_to_end(self, posts: Tensor, edited: "Batch") -> None:
        """Blanks the posts and appends their edited forms, which is far cheaper than splicing them back.

        What is left behind gets the spare index one past the last post.
        """
        vacated = expand(at(self.boundaries, posts) + 1, at(self.lengths(), posts))
        shift = self.size() - 1
        self.boundaries = torch.cat([self.boundaries, edited.boundaries[1:] + shift])
        self.codes = torch.cat([self.codes, edited.codes[1:]]).index_fill_(0, vacated, ord(" "))
        self.flags = torch.cat([self.flags, edited.flags[1:]]).index_fill_(0, vacated, chars.SPACE)
        self.origins = torch.cat([self.origins, edited.origins[1:]])
        self.posts = torch.cat([self.posts.index_fill(0, posts, self.posts.size(0)), edited.posts])

    def substitute(self, positions: Tensor, codes: Tensor, defense: int) -> None:
        """Swaps one character for another at each of the sorted positions."""
        if positions.size(0) == 0:
            return
        starts, ends = consecutive(positions)
        self._record(starts, ends, filled(starts, defense), torch.zeros_like(starts))
        self.codes.scatter_(0, positions, codes.int())
        self.flags.scatter_(0, positions, at(self.alphabet.flags, codes))

    def delete(self, starts: Tensor, ends: Tensor, defense: int) -> None:
        self.replace(starts, ends, self.codes[:0], torch.zeros_like(starts), filled(starts, defense))

    def replace(self, starts: Tensor, ends: Tensor, codes: Tensor, lengths: Tensor, defenses: Tensor) -> None:
        self.repair(starts, ends, codes, lengths, defenses, torch.zeros_like(starts))

    def repair(
        self,
        starts: Tensor,
        ends: Tensor,
        codes: Tensor,
        lengths: Tensor,
        defenses: Tensor,
        uncertainties: Tensor,
    ) -> None:
        """Gives each range `lengths` of the new `codes`. Ranges are sorted, apart, and not empty."""
        if starts.size(0) == 0:
            return
        self._record(starts, ends, defenses, uncertainties)
        self.splice(starts, ends, codes, at(at(self.origins, starts), owners(lengths)), lengths)

    def splice(self, starts: Tensor, ends: Tensor, codes: Tensor, origins: Tensor, lengths: Tensor) -> None:
        """Leaves the log as it is."""
        kept_starts = torch.cat([single(0), ends])
        kept_lengths = torch.cat([starts, starts.new_full([1], self.size())]) - kept_starts
        new_starts = totals_before(lengths) + self.size()
        new_lengths = torch.cat([lengths, single(0)])
        sources = expand(interleave(kept_starts, new_starts), interleave(kept_lengths, new_lengths))

        self.origins = at(torch.cat([self.origins, origins]), sources)
        self.codes = at(torch.cat([self.codes, codes.int()]), sources)
        self.flags = at(self.alphabet.flags, self.codes)
        self.boundaries = find(self.has(chars.BOUNDARY))

    def _record(self, starts: Tensor, ends: Tensor, defenses: Tensor, uncertainties: Tensor) -> None:
        end_origins = torch.maximum(at(self.origins, ends), at(self.origins, ends - 1) + 1)
        self.log.append(torch.stack([at(self.origins, starts), end_origins, defenses, uncertainties], 1))


def batch_of(alphabet: Alphabet, code_points: Tensor, lengths: Tensor) -> Batch:
    boundaries = totals_before(lengths + 1)
    size = code_points.size(0) + boundaries.size(0)
    # A boundary repeats the character before it, and is then overwritten.
    steps = torch.ones([size], dtype=torch.int32).index_fill_(0, boundaries, 0)
    codes = at(torch.cat([code_points.new_zeros([1]), code_points]), steps.cumsum_(0))
    codes.index_fill_(0, boundaries, chars.BOUNDARY_CODE)
    log = [torch.zeros([0, 4], dtype=torch.int64)]
    return Batch(alphabet, codes, torch.arange(size, dtype=torch.int32), log, boundaries)

"""The words that are a term of some language as they stand, or the first word of one."""

from typing import Final, NamedTuple

import torch
from torch import Tensor, nn

from normalizer.lexicon import words
from normalizer.lexicon.lexicon import Lexicon, first_language_words, has_trait
from normalizer.tensors.hashing import TextHashes, look_up
from normalizer.tensors.ranges import at, find, following, has, members, previous, runs
from normalizer.text import chars
from normalizer.text.batch import Batch
from normalizer.text.tokens import letter_runs
from normalizer.triage.language import sums_by_group


class PlainTerms(NamedTuple):
    posts: Tensor
    # In the post.
    starts: Tensor
    ends: Tensor
    # [word, language], in thousandths: that it is meant as a word of that language. 0 if nothing says so.
    confidences: Tensor


class PlainSearch(nn.Module):
    """Whether a word is found depends only on its own token and on signs that more text cannot take away."""

    # A word that costs at most this much more than where it is commonest belongs to a language.
    AT_HOME: Final[int] = 10
    # It is a sign of the language where it is commonest if it costs this much more in the first.
    FOREIGN: Final[int] = 30
    # A post that fits another language better by this much halves the confidence in a word of both.
    HALVING: Final[int] = 40
    LONGEST_WORD: Final[int] = 24
    # A rarer word is not what anyone means by a term with a digit after it.
    RAREST_HOLDER: Final[int] = 135

    def __init__(self, language_count: int) -> None:
        super().__init__()
        self.language_count = language_count

    def forward(self, batch: Batch, lexicon: Lexicon) -> PlainTerms:
        starts, ends = letter_runs(batch)
        text = TextHashes(at(batch.alphabet.folded, batch.codes))
        hashes = text.of(starts, ends)
        part_starts, part_ends = self._between_humps(batch, starts, ends, hashes, lexicon)
        all_hashes = torch.cat([hashes, text.of(part_starts, part_ends)])
        rows = find(look_up(lexicon.terms, all_hashes))
        term_starts, term_ends = (
            at(torch.cat([starts, part_starts]), rows),
            at(torch.cat([ends, part_ends]), rows),
        )
        rows_kept = find(~self._is_fragment(batch, term_starts, term_ends, lexicon))
        term_starts, term_ends = at(term_starts, rows_kept), at(term_ends, rows_kept)
        posts = batch.posts_at(term_starts)
        offsets = at(batch.boundaries, posts) + 1
        confidences = self._confidences(
            batch, starts, hashes, posts, at(all_hashes, at(rows, rows_kept)), lexicon
        )
        return PlainTerms(posts, term_starts - offsets, term_ends - offsets, confidences)

    def _between_humps(
        self, batch: Batch, starts: Tensor, ends: Tensor, hashes: Tensor, lexicon: Lexicon
    ) -> tuple[Tensor, Tensor]:
        """The parts of `KillAllMen`, but not those of a word in odd capitals, such as `clAssIc`."""
        capitals = batch.find(chars.UPPER)
        humps = at(capitals, find(has(at(batch.flags, capitals - 1), chars.LOWER)))
        holders = torch.searchsorted(ends, humps, right=True)
        rows = find(
            ~has_trait(lexicon, first_language_words(lexicon, at(hashes, holders)), words.ESTABLISHED)
        )
        humps, holders = at(humps, rows), at(holders, rows)
        firsts = find(holders != previous(holders, -1))
        part_ends = torch.where(holders == following(holders, -1), following(humps), at(ends, holders))
        return torch.cat([at(starts, at(holders, firsts)), humps]), torch.cat([at(humps, firsts), part_ends])

    def _is_fragment(self, batch: Batch, starts: Tensor, ends: Tensor, lexicon: Lexicon) -> Tensor:
        """Whether a digit beside each is a letter of a longer word: `cl4ss1c`, `5kill`."""
        has_digit = batch.has_at(starts - 1, chars.DIGIT) | batch.has_at(ends, chars.DIGIT)
        if not bool(has_digit.any()):
            return has_digit
        run_starts, run_ends = runs(batch.has(chars.SOLID))
        holders = torch.searchsorted(run_ends, starts, right=True)
        text = batch.excerpt(
            at(run_starts, holders).maximum(starts - self.LONGEST_WORD),
            at(run_ends, holders).minimum(ends + self.LONGEST_WORD),
        )
        likeness = TextHashes(
            at(text.alphabet.lower_codes, at(text.alphabet.nearest_letters, text.codes).int())
        )
        word_ids = first_language_words(lexicon, likeness.of(text.boundaries[:-1] + 1, text.boundaries[1:]))
        is_common = has_digit & (at(lexicon.costs, word_ids) < self.RAREST_HOLDER)
        return is_common & (
            (at(lexicon.traits, word_ids) & (words.ESTABLISHED | words.SENSITIVE)) == words.ESTABLISHED
        )

    def _confidences(
        self, batch: Batch, starts: Tensor, hashes: Tensor, posts: Tensor, terms: Tensor, lexicon: Lexicon
    ) -> Tensor:
        """`starts` and `hashes` are of all words; `posts` and `terms` of those that were found."""
        common, count = lexicon.common, self.language_count
        chosen, places = torch.unique(posts, return_inverse=True)
        groups, rows = members(torch.searchsorted(starts, batch.boundaries), chosen)
        costs = at(common.extra_costs, look_up(common.table, at(hashes, rows)))
        fits = at(sums_by_group(costs, groups, chosen.size(0)), places)
        is_sign = (costs[:, :count] == 0) & (costs[:, :1] >= self.FOREIGN)
        is_spoken = at(sums_by_group(is_sign, groups, chosen.size(0)), places) > 0

        own = at(common.extra_costs, look_up(common.table, terms))
        is_familiar = has_trait(lexicon, first_language_words(lexicon, terms), words.ESTABLISHED)
        is_spoken |= (own[:, :count] <= self.AT_HOME) & ~is_familiar.unsqueeze(1)
        is_spoken[:, 0].fill_(True)
        least, likeliest = fits.min(1, keepdim=True)
        is_shared = own.gather(1, likeliest) <= self.AT_HOME
        halvings = ((fits[:, :count] - least) * is_shared // self.HALVING).clamp_max_(4)
        return (torch.full_like(halvings, 1000) >> halvings) * is_spoken

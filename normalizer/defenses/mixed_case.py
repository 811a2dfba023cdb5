"""Capitals scattered through words: `yOu StUpiD` reads `you stupid`.

Left alone: names that are written that way (`iPhone`, `McDonald`, `PhD`, `DVDs`), and words in capitals,
unless the post around them is scrambled.
"""

from typing import Final

import torch
from torch import Tensor

from normalizer.defenses.base import Defense
from normalizer.model import chars, words
from normalizer.model.batch import Batch
from normalizer.model.chunks import is_in_address
from normalizer.model.hashing import TextHashes, look_up
from normalizer.model.lexicon import Lexicon, cost_of, has_trait
from normalizer.model.tensors import (
    at,
    between,
    expand,
    find,
    following,
    is_one_of,
    previous,
    runs,
    sum_by,
    totals_before,
)


class MixedCase(Defense):
    # A post is scrambled at this many points: two for a word that no name is written like, one for the rest.
    SCRAMBLED: Final[int] = 4
    # And one of this many words must be mixed.
    SPARSEST_ATTACK: Final[int] = 6
    # Rarer words in capitals are taken for acronyms, and rarer mixed ones for brands.
    COMMON_COST: Final[int] = 110

    def __init__(self) -> None:
        super().__init__("mixed_case")

    def forward(self, batch: Batch, lexicon: Lexicon, was_disguised: Tensor) -> None:
        """`was_disguised` says, by post, whether letters of unreliable case were put in."""
        is_upper, is_lower = batch.has(chars.UPPER), batch.has(chars.LOWER)
        oddities = find(is_upper[1:-1] & (is_lower[:-2] | is_upper[:-2] & is_lower[2:])) + 1
        oddities = at(oddities, find(batch.has_at(oddities, chars.PLAIN)))
        if oddities.size(0) == 0:
            return
        posts = find(batch.count_by_post(oddities) > 0)
        text = batch.excerpt(at(batch.boundaries, posts) + 1, at(batch.boundaries, posts + 1))
        is_upper, is_solid = text.has(chars.UPPER), text.has(chars.SOLID)
        starts, ends = runs(is_solid | text.has(chars.APOSTROPHE) & previous(is_solid) & following(is_solid))
        folded = at(batch.alphabet.folded, text.codes)
        word_ids = look_up(lexicon.table, TextHashes(folded).of(starts, ends))
        capitals = between(totals_before(is_upper), starts, ends)
        smalls = between(totals_before(text.has(chars.LOWER)), starts, ends)
        is_plain = (
            between(totals_before(text.has(chars.PLAIN | chars.APOSTROPHE)), starts, ends) == ends - starts
        )
        is_free = is_plain & ~is_in_address(text, starts) & ~has_trait(lexicon, word_ids, words.KEPT)
        is_free &= ~is_one_of(text.codes_at(starts - 1), "/\\_=") & ~is_one_of(text.codes_at(ends), "/\\_=")
        opens_with_capital = at(is_upper, starts)
        is_mixed = is_free & (smalls > 0) & (capitals > opens_with_capital.long())

        # Names are humps (`YouTube`, `eBay`), or capitals with an ending (`DVDs`, `OKed`).
        is_lower = text.has(chars.LOWER)
        rises = between(totals_before(is_upper & previous(is_lower)), starts, ends)
        lone_capitals = between(totals_before(is_upper & following(is_lower)), starts, ends)
        is_humped = (lone_capitals == capitals) & (rises == 1) & (smalls > 2)
        has_ending = (
            (rises == 0)
            & opens_with_capital
            & (
                (smalls == 1) & (text.codes_at(ends - 1) == ord("s"))
                | text.has_at(ends - 2, chars.APOSTROPHE)
                | (smalls == 2) & (text.codes_at(ends - 1) == ord("d"))
            )
        )
        has_ending |= text.has_at(starts + 1, chars.APOSTROPHE) & (capitals == 2) & (rises == 0)
        is_known = has_trait(lexicon, word_ids, words.ESTABLISHED)
        is_common = (
            is_known
            & (cost_of(lexicon, word_ids) < self.COMMON_COST)
            & ~has_trait(lexicon, word_ids, words.NAMELIKE)
        )
        is_wild = (
            is_mixed & is_known & ~is_humped & ~has_ending & (is_common | (rises > 1) & (ends - starts > 4))
        )

        word_posts = text.posts_at(starts)
        count = posts.size(0)
        points = sum_by(word_posts, is_wild.long() + (is_mixed & is_known), count) + 2 * at(
            was_disguised, posts
        )
        is_dense = sum_by(word_posts, is_mixed, count) * self.SPARSEST_ATTACK >= torch.bincount(
            word_posts, minlength=count
        )
        is_scrambled = (points >= self.SCRAMBLED) & is_dense & (sum_by(word_posts, is_wild, count) > 0)
        in_scrambled = at(is_scrambled, word_posts)
        is_term = has_trait(lexicon, word_ids, words.SENSITIVE) & ~(has_ending & ~is_common)
        is_repaired = is_mixed & (
            in_scrambled
            | is_term
            | is_wild & (ends - starts > 3)
            | is_common & at(at(was_disguised, posts), word_posts)
        )
        is_repaired |= (
            in_scrambled
            & is_free
            & is_common
            & (smalls == 0)
            & (ends - starts > 1)
            & ~at(at(was_disguised, posts), word_posts)
        )

        # A capital stays where a sentence starts, on `I`, and on what may be a name.
        opens_sentence = (word_posts != previous(word_posts, -1)) | is_one_of(
            text.codes_at(previous(ends)), ".!?\n"
        )
        is_pronoun = (at(folded, starts) == ord("i")) & text.has_at(starts + 1, chars.APOSTROPHE)
        keeps_capital = opens_sentence | is_pronoun | ~(is_common | is_term)
        starts = starts + keeps_capital
        lengths = (ends - starts) * is_repaired
        positions = expand(starts, lengths)
        positions = at(positions, find(at(is_upper, positions)))
        batch.substitute(at(text.origins, positions), at(folded, positions), self.bit)

"""The one look that every word gets. It ends the way of most posts, whose words are familiar and whole."""

from typing import Final, NamedTuple

import torch
from torch import Tensor, nn

from normalizer.lexicon import words
from normalizer.lexicon.lexicon import Lexicon, first_language_words
from normalizer.tensors.hashing import TextHashes
from normalizer.tensors.ranges import at, find, following, has, is_one_of, marked, near, runs
from normalizer.text import chars
from normalizer.text.batch import Batch
from normalizer.triage.fragments import Fragments, Row


class Words(NamedTuple):
    """The runs of letters and digits. Two points are worth a look; one needs company."""

    starts: Tensor
    ends: Tensor
    hashes: Tensor
    ids: Tensor  # in the model's first language
    wording: Tensor  # points for being unfamiliar or a fragment in that language
    marks: Tensor  # points for what touches it, in any language


def odd_capitals(batch: Batch) -> Tensor:
    """The capitals that stand where ordinary words have none."""
    capitals = batch.find(chars.UPPER)
    if capitals.size(0) == 0:
        return capitals
    before = at(batch.flags, capitals - 1)
    is_odd = has(before, chars.LOWER) | has(before, chars.UPPER) & has(
        at(batch.flags, capitals + 1), chars.LOWER
    )
    return at(capitals, find(is_odd))


class FirstLook(nn.Module):
    # Beside marks, a rarer word may be the start of another: `ki!!`, `bast*`.
    TRUSTED_COST: Final[int] = 115
    SHORTEST_TRUSTED: Final[int] = 4

    def __init__(self) -> None:
        super().__init__()
        self.fragments = Fragments()

    def forward(self, batch: Batch, blanks: Tensor, capitals: Tensor, lexicon: Lexicon) -> Words:
        """`batch` takes the positions `blanks` for spaces, and has these `odd_capitals`."""
        # At a word's edge, an apostrophe is a quote.
        quotes = batch.find(chars.APOSTROPHE)
        quotes = at(
            quotes,
            find(
                ~has(at(batch.flags, quotes - 1), chars.SOLID)
                | ~has(at(batch.flags, quotes + 1), chars.SOLID)
            ),
        )
        codes = at(batch.alphabet.word_codes, batch.codes).index_fill_(0, torch.cat([blanks, quotes]), 0)
        starts, ends = runs(codes.to(torch.bool))
        hashes = TextHashes(codes).of_parts(starts)
        word_ids = first_language_words(lexicon, hashes)
        has_next = ~marked(torch.searchsorted(starts, batch.boundaries), starts.size(0) + 1)[1:]
        row = Row(hashes, ends - starts, at(lexicon.costs, word_ids), has_next)

        traits = at(lexicon.traits, word_ids)
        strangers = find((traits & (words.ESTABLISHED | words.CLITIC)) != words.ESTABLISHED)
        traits, before = at(traits, strangers), at(starts, strangers) - 1
        # The `t` of `don ' t` has come off, but any other lone letter is just that.
        is_loose = has(at(batch.flags, before) | at(batch.flags, batch.stepped(before, -1)), chars.APOSTROPHE)
        points = torch.where(has(traits, words.CLITIC), 2 * is_loose, 2 - has(traits, words.MERE_SLIP).long())
        parts, rarities = self.fragments(row, None, lexicon)
        wording = torch.zeros_like(starts).index_fill_(0, rarities, 1).index_add_(0, strangers, points)
        ragged, ragged_points = self._marks(batch, starts, ends, row)
        marks = torch.zeros_like(starts).scatter_(0, ragged, ragged_points)
        # In an odd place, a capital I may be an l.
        strokes = at(capitals, find(at(batch.codes, capitals) == ord("I")))
        marks.index_fill_(0, torch.searchsorted(ends, strokes, right=True), 2)
        return Words(starts, ends, hashes, word_ids, wording.index_fill_(0, parts, 2), marks)

    def _marks(self, batch: Batch, starts: Tensor, ends: Tensor, row: Row) -> tuple[Tensor, Tensor]:
        """The words that a mark touches, and how oddly."""
        before, after = at(batch.flags, starts - 1), at(batch.flags, ends)
        ragged = find(~has(before & after, chars.SPACE))
        if ragged.size(0) == 0:
            return ragged, ragged
        next_starts = at(following(starts, batch.size() + 4), ragged)
        starts, ends, lengths = at(starts, ragged), at(ends, ragged), at(row.lengths, ragged)
        before, after, costs = at(before, ragged), at(after, ragged), at(row.costs, ragged)
        mark, further = at(batch.codes, ends), batch.has_at(ends + 1, chars.SPACE)

        is_trusted = (lengths >= self.SHORTEST_TRUSTED) & (costs <= self.TRUSTED_COST)
        is_number = batch.has_at(starts, chars.DIGIT) & (at(batch.codes, starts - 1) != ord("@"))
        odd_points = 2 - (is_trusted | is_number).long()
        opens_oddly = ~has(before, chars.SPACE | chars.OPENER) & ~is_one_of(
            at(batch.codes, starts - 1), ",;:?"
        )
        closes_oddly = ~has(after, chars.SPACE | chars.CLOSER)
        # In a row after a letter or two, these may be a mask: `f--`, `a!!`.
        is_short = (lengths == 1) | (lengths == 2) & (costs > self.TRUSTED_COST)
        closes_oddly |= is_short & is_one_of(mark, "!_-") & ~further

        # `well-known` and `yes...no` are everyday punctuation; `k!ll` and `f-ck` are not.
        gaps = next_starts - ends
        is_glued = (
            (gaps <= 3) & ~has(after, chars.SPACE) & ~further & ~batch.has_at(next_starts - 1, chars.SPACE)
        )
        is_everyday = (is_one_of(mark, "-/.,:;?_") | (mark >> 8 == 0x20)) & (
            is_number | (lengths > 2) | (near(row.lengths, ragged + 1) > 2) & (gaps == 1)
        )
        glue_points = is_glued * (2 - is_everyday.long())
        return ragged, torch.maximum((opens_oddly | closes_oddly) * odd_points, glue_points)

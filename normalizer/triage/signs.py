"""The one look that every word gets. It ends the way of most posts, whose words are familiar and whole."""

from typing import Final, NamedTuple

import torch
from torch import Tensor, nn

from normalizer.lexicon import words
from normalizer.lexicon.lexicon import Lexicon, first_language_words
from normalizer.tensors.hashing import TextHashes
from normalizer.tensors.ranges import at, filled, find, following, has, is_one_of, marked, near, runs
from normalizer.text import chars
from normalizer.text.batch import Batch
from normalizer.triage.fragments import Fragments, Words
from normalizer.triage.plain_addresses import is_in_plain_address


class Signs(NamedTuple):
    """What may be a disguise. One of two points is worth a look alone; one of one point needs company."""

    positions: Tensor
    points: Tensor
    is_wording: Tensor  # it holds only if the text is in the model's first language
    is_capital: Tensor  # an odd one, which has no points: it is no reason to decode a word
    is_shielded: Tensor  # it stands in a plain address


def moved(signs: Signs, rows: Tensor, shifts: Tensor) -> Signs:
    """Some of the signs, for a batch in which their posts stand so much further on."""
    positions, points, is_wording, is_capital, is_shielded = signs
    return Signs(
        at(positions, rows) + shifts,
        at(points, rows),
        at(is_wording, rows),
        at(is_capital, rows),
        at(is_shielded, rows),
    )


def odd_capitals(batch: Batch) -> Tensor:
    """The capitals that stand where ordinary words have none."""
    capitals = batch.find(chars.UPPER)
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

    def forward(self, batch: Batch, lexicon: Lexicon) -> Signs:
        codes = at(batch.alphabet.word_codes, batch.codes)
        starts, ends = runs(codes.to(torch.bool))
        text = TextHashes(codes)
        hashes = text.of_parts(starts)
        word_ids = first_language_words(lexicon, hashes)
        has_next = ~marked(torch.searchsorted(starts, batch.boundaries), starts.size(0) + 1)[1:]
        row = Words(hashes, ends - starts, at(lexicon.costs, word_ids), has_next)

        traits = at(lexicon.traits, word_ids)
        strangers = find((traits & (words.ESTABLISHED | words.CLITIC)) != words.ESTABLISHED)
        traits, stranger_starts = at(traits, strangers), at(starts, strangers)
        # The `t` of `don ' t` has come off, but any other lone letter is just that.
        is_loose = batch.has_at(batch.stepped(stranger_starts, -2), chars.APOSTROPHE)
        stranger_points = torch.where(
            has(traits, words.CLITIC), 2 * is_loose, 2 - has(traits, words.MERE_SLIP).long()
        )
        parts, rarities = self.fragments(row, text, None, lexicon)
        ragged, ragged_points = self._marks(batch, starts, ends, row)
        # `@$$` is a word without any letter.
        signs = batch.find(chars.ADDRESS_SIGN)
        signs = at(
            signs, find((at(batch.codes, signs) == ord("@")) & (at(batch.codes, signs + 1) == ord("$")))
        )

        wording = at(starts, torch.cat([strangers, parts, rarities]))
        positions = torch.cat([wording, at(starts, ragged), signs])
        points = torch.cat(
            [stranger_points, filled(parts, 2), filled(rarities, 1), ragged_points, filled(signs, 2)]
        )
        rows = find(points)
        capitals = odd_capitals(batch)
        is_wording = torch.cat([rows < wording.size(0), torch.zeros_like(capitals, dtype=torch.bool)])
        positions = torch.cat([at(positions, rows), capitals])
        points = torch.cat([at(points, rows), torch.zeros_like(capitals)])
        return Signs(
            positions, points, is_wording, points == 0, is_in_plain_address(batch, positions, lexicon)
        )

    def _marks(self, batch: Batch, starts: Tensor, ends: Tensor, row: Words) -> tuple[Tensor, Tensor]:
        """The words that a mark touches, and how oddly."""
        before, after = at(batch.flags, starts - 1), at(batch.flags, ends)
        ragged = find(~has(before & after, chars.SPACE))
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

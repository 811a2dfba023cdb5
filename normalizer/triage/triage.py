"""Chooses the spans that the decoder reads."""

from typing import Final, NamedTuple

import torch
from torch import Tensor, nn

from normalizer.model import chars
from normalizer.model.batch import Batch
from normalizer.model.lexicon import Lexicon
from normalizer.model.tensors import (
    at,
    find,
    following,
    has,
    marked,
    previous,
    spread,
    sum_by,
)
from normalizer.triage.glance import Glance
from normalizer.triage.language import Language
from normalizer.triage.suspects import Suspects


class Findings(NamedTuple):
    """By span. Positions count from the boundary before the span's post."""

    posts: Tensor
    starts: Tensor
    ends: Tensor
    # A span's passage, that passage's number of chunks, and whether it is in another language.
    passages: Tensor
    sizes: Tensor
    is_foreign: Tensor


def odd_capitals(batch: Batch) -> Tensor:
    """The capitals that stand where ordinary words have none."""
    capitals = batch.find(chars.UPPER)
    before = at(batch.flags, capitals - 1)
    is_odd = has(before, chars.LOWER) | has(before, chars.UPPER) & has(
        at(batch.flags, capitals + 1), chars.LOWER
    )
    oddities = at(capitals, find(is_odd))
    return at(oddities, find(batch.has_at(oddities, chars.LATIN)))


class Triage(nn.Module):
    """A suspect chunk is read with its neighbours; a passage with many suspects is read whole."""

    # Language and evidence are judged for each passage, so that padding cannot dilute them.
    PASSAGE_LENGTH: Final[int] = 512
    # The decoder's steps grow with its longest span. Only a chunk that runs on past its passage is cut.
    LONGEST_SPAN: Final[int] = 1024
    # A passage is read whole when its suspects have company, and one chunk in this many is suspect.
    SPARSEST_ATTACK: Final[int] = 7

    def __init__(self) -> None:
        super().__init__()
        self.suspects = Suspects()
        self.language = Language()

    def forward(
        self, batch: Batch, lexicon: Lexicon, was_disguised: Tensor, max_length: int, oddities: Tensor
    ) -> tuple[Findings, Tensor]:
        """Returns the spans, and those of the positions `oddities` that are not shielded.

        `was_disguised` says, by post, whether the character stage changed it.
        """
        glance = Glance(batch, lexicon)
        verdicts = self.suspects(batch, glance, lexicon)
        if oddities.size(0) > 0:
            chunks = torch.searchsorted(glance.chunks.ends, oddities, right=True)
            oddities = at(oddities, find(~at(verdicts.is_shielded, chunks)))

        # From here on, only the chunks of posts with a suspect matter.
        posts, rows = glance.chunks_of_posts_with(find(verdicts.is_suspect))
        if rows.size(0) == 0:
            return Findings(rows, rows, rows, rows, rows, marked(rows, 0)), oddities
        offsets = at(batch.boundaries, posts)
        starts, ends = at(glance.chunks.starts, rows) - offsets, at(glance.chunks.ends, rows) - offsets
        windows = starts // self.PASSAGE_LENGTH
        continues = (posts == previous(posts, -1)) & (windows == previous(windows))
        passages = (~continues).cumsum(0) - 1
        count = int(passages[-1]) + 1

        is_free = ~at(verdicts.is_shielded, rows) & (starts <= max_length)
        lengths = at(glance.lengths, rows) * is_free
        script_votes = at(verdicts.script_votes, rows) * is_free
        # The halves of a split word are often words somewhere, so they have no vote.
        voters = at(glance.words, rows) * (is_free & ~at(verdicts.is_part, rows))
        is_foreign = at(self.language(voters, lengths, script_votes, passages, count, lexicon), passages)
        # In another language, an unfamiliar word is no sign of anything. Digits and symbols in it still are.
        is_suspect = at(verdicts.is_suspect, rows) & is_free & (~is_foreign | at(verdicts.is_marked_up, rows))

        sizes = at(sum_by(passages, is_free, count), passages)
        suspects = at(sum_by(passages, is_suspect, count), passages)
        is_telling = at(verdicts.is_telling, rows) & is_suspect
        signs = suspects + at(was_disguised, posts)
        has_company = (signs >= 2) & (signs + at(sum_by(passages, is_telling, count), passages) >= 3)
        is_suspect &= has_company | is_telling
        # Neighbours help to choose between readings of digits and symbols; plain letters have few.
        needs_context = is_suspect & (has_company | at(verdicts.is_marked_up, rows))
        is_open = is_suspect | previous(needs_context) & continues | following(needs_context & continues)
        is_open = (is_open | has_company & (suspects * self.SPARSEST_ATTACK >= sizes) & ~is_foreign) & is_free

        continues &= is_open & previous(is_open)
        firsts, lasts = find(is_open & ~continues), find(is_open & ~following(continues))
        starts, ends, spans = self._cut(at(starts, firsts), at(ends, lasts).clamp(max=max_length + 1))
        firsts = at(firsts, spans)
        return Findings(
            at(posts, firsts), starts, ends, at(passages, firsts), at(sizes, firsts), at(is_foreign, firsts)
        ), oddities

    def _cut(self, starts: Tensor, ends: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The ranges in parts of bounded length, and the range that each part came from."""
        counts = (ends - starts + (self.LONGEST_SPAN - 1)) // self.LONGEST_SPAN
        ranges, parts = spread(torch.zeros_like(counts), counts)
        part_starts = at(starts, ranges) + parts * self.LONGEST_SPAN
        return part_starts, torch.minimum(part_starts + self.LONGEST_SPAN, at(ends, ranges)), ranges

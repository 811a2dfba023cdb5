"""Judges each chunk: shielded, suspect, or neither."""

from typing import Final, NamedTuple

import torch
from torch import Tensor, nn

from normalizer.model import chars, words
from normalizer.model.batch import Batch
from normalizer.model.lexicon import Lexicon, has_trait
from normalizer.model.tensors import at, find, has, is_one_of, marked
from normalizer.triage.fragments import Fragments
from normalizer.triage.glance import Glance
from normalizer.triage.handles import Handles
from normalizer.triage.shapes import Shapes, is_joiner
from normalizer.triage.shields import Shields


class Verdicts(NamedTuple):
    """By chunk."""

    is_shielded: Tensor
    is_suspect: Tensor
    is_telling: Tensor  # a suspect that is worth reading even when it is the only one
    is_marked_up: Tensor  # a suspect in any language
    is_other_script: Tensor
    is_part: Tensor  # of a word that it spells with its neighbours


class Suspects(nn.Module):
    # `ki!!` has the core `ki`: a word, but too short and rare to trust beside marks.
    TRUSTED_SHORT_COST: Final[int] = 115
    # `a.b.c` is no compound.
    MOST_LONE_LETTERS: Final[int] = 2

    def __init__(self) -> None:
        super().__init__()
        self.handles = Handles()
        self.shields = Shields()
        self.fragments = Fragments()

    def forward(self, batch: Batch, glance: Glance, lexicon: Lexicon) -> Verdicts:
        chunks = glance.chunks
        count = chunks.count()
        has_odd_edge = self._has_odd_edge(batch, glance)
        odd = find(has_odd_edge | ~has(glance.traits, words.ESTABLISHED) & (glance.lengths > 0))
        is_handle = self.handles(batch, at(chunks.core_starts, odd), at(chunks.core_ends, odd), lexicon)
        is_shielded = has(glance.traits, words.KEPT).index_fill_(0, at(odd, find(is_handle)), True)

        odd = at(odd, find(~is_handle))
        shapes = Shapes(batch, chunks, odd, lexicon)
        is_shielded.index_fill_(0, at(odd, find(self.shields(shapes, lexicon))), True)
        has_odd_edge, word_ids = at(has_odd_edge, odd), at(glance.words, odd)
        is_other_script = self._is_other_script(shapes, word_ids)
        is_strange, is_marked_up = self._judge(shapes, has_odd_edge, lexicon)
        is_strange &= ~is_other_script
        is_telling = is_strange & (has_odd_edge | ~has_trait(lexicon, word_ids, words.MERE_SLIP))

        found = self.fragments(batch, glance, lexicon)
        telling = (
            marked(torch.cat([at(odd, find(is_telling)), found.parts, found.spelled_out]), count)
            & ~is_shielded
        )
        suspect = (
            marked(torch.cat([at(odd, find(is_strange)), found.rarities]), count) & ~is_shielded | telling
        )
        marked_up = marked(torch.cat([at(odd, find(is_marked_up)), found.spelled_out]), count)
        other_script = marked(at(odd, find(is_other_script)), count)
        return Verdicts(is_shielded, suspect, telling, marked_up, other_script, marked(found.parts, count))

    def _has_odd_edge(self, batch: Batch, glance: Glance) -> Tensor:
        """`$hit` and `k***` have familiar cores, and `@$$` has none."""
        chunks, ragged = glance.chunks, glance.chunks.ragged
        starts, ends = at(chunks.core_starts, ragged), at(chunks.core_ends, ragged)
        lengths, trailing = ends - starts, at(chunks.ends, ragged) - ends
        is_odd = ~batch.has_at(starts - 1, chars.OPENER | chars.SPACE) | ~batch.has_at(
            ends, chars.CLOSER | chars.SPACE
        )
        is_short = (lengths == 1) | (lengths == 2) & (at(glance.costs, ragged) > self.TRUSTED_SHORT_COST)
        is_odd |= is_short & (trailing > 1) & is_one_of(at(batch.codes, ends), "!_-")
        is_odd &= (lengths > 0) | (trailing > 2) & (at(batch.codes, starts) == ord("@"))
        return marked(at(ragged, find(is_odd)), chunks.count())

    def _is_other_script(self, shapes: Shapes, word_ids: Tensor) -> Tensor:
        text = shapes.text
        foreign = shapes.count_flag(chars.FOREIGN)
        is_shapeless = shapes.count(text.has(chars.FOREIGN) & ~text.has(chars.LOOK_ALIKE)) > 0
        return (foreign > 0) & (word_ids != words.UNKNOWN) | is_shapeless & (
            foreign > shapes.count_flag(chars.LATIN) * 2
        )

    def _judge(self, shapes: Shapes, has_odd_edge: Tensor, lexicon: Lexicon) -> tuple[Tensor, Tensor]:
        """Whether each unfamiliar chunk is suspect, and whether it would be in any language."""
        text = shapes.text
        joiners = shapes.count(is_joiner(text) | is_one_of(text.codes, '.,_:!?"()'))
        is_cut_up = (
            (shapes.lone_letters > self.MOST_LONE_LETTERS) | (shapes.inner_marks > joiners) | has_odd_edge
        )
        is_compound = (
            (shapes.strange_pieces == 0) & (shapes.pieces > 1) & (shapes.inner_marks >= shapes.pieces - 1)
        )
        is_compound &= (
            ~is_cut_up
            & (shapes.count_of("!()") == 0)
            & ~has_trait(lexicon, shapes.joined_words, words.ESTABLISHED)
        )
        # `f--k` is no compound, and `T_T` and `o.O` are no words.
        is_compound &= (shapes.lone_letters == 0) | (shapes.inner_marks == shapes.pieces - 1)
        is_compound |= (shapes.lengths == 3) & (shapes.lone_letters == 2) & (joiners == 1) & ~has_odd_edge
        is_number = (
            (shapes.letters == 0)
            & (shapes.digits > 0)
            & ((shapes.digits > 2) | (text.codes_at(shapes.starts) != ord("@")))
        )

        foreign = shapes.count_flag(chars.FOREIGN)
        is_mixed = (foreign > 0) & (shapes.count_flag(chars.PLAIN) > 0) | (
            shapes.count_flag(chars.TWIN) == shapes.solids
        )
        return ~is_compound & ~is_number, is_cut_up | is_mixed | (shapes.digits > 0) | (
            shapes.count_of("!") > 0
        )

"""Judges each chunk: shielded, suspect, or neither."""

from typing import Final, NamedTuple

import torch
from torch import Tensor, nn

from normalizer.model import chars, words
from normalizer.model.batch import Batch
from normalizer.model.lexicon import Lexicon, has_trait
from normalizer.model.tensors import at, find, has, holds_anywhere, is_one_of, marked, near, sum_by
from normalizer.tables.unicode import by_code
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
    script_votes: Tensor  # 1 for a word of another script, and -1 for a Latin one with its letters mixed in
    is_part: Tensor  # of a word that it spells with its neighbours


class Suspects(nn.Module):
    # Beside marks, a rarer core may be the start of another word: `ki!!`, `bast*`.
    TRUSTED_COST: Final[int] = 115
    SHORTEST_EMPHASIZED: Final[int] = 4
    # In a row after a letter or two, these may be a mask: `f--`, `a!!`.
    FILLERS: Final[str] = "!_-"
    # `a.b.c` is no compound.
    MOST_LONE_LETTERS: Final[int] = 2

    def __init__(self) -> None:
        super().__init__()
        self.handles = Handles()
        self.shields = Shields()
        self.fragments = Fragments()
        self.is_unit_letter = by_code(dict.fromkeys("μµΔΩΣ", 1), torch.bool)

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
        is_other_script, mixes_scripts = self._scripts(shapes, word_ids)
        is_all_twins = shapes.count_flag(chars.TWIN) == shapes.solids
        is_cut_up, is_compound = self._punctuation(shapes, has_odd_edge)
        spells_word = has_trait(lexicon, shapes.joined_words, words.ESTABLISHED)
        is_strange = (
            ~(is_compound & ~spells_word) & ~self._is_harmless(shapes, has_odd_edge) & ~is_other_script
        )
        # A slip, `co-operate` and `13th` are all common enough in honest posts to need company.
        is_weak = has_trait(lexicon, word_ids, words.MERE_SLIP) & ~has_odd_edge
        is_weak |= (
            is_compound
            & (shapes.pieces == 2)
            & (shapes.digits == 0)
            & (shapes.count_of("-") == 1)
            & ~has_trait(lexicon, shapes.joined_words, words.SENSITIVE)
        )
        is_weak |= (
            (shapes.pieces == 2)
            & (shapes.letters <= 2)
            & (shapes.digits > 1)
            & shapes.text.has_at(shapes.core_starts, chars.DIGIT)
        )

        found = self.fragments(batch, glance, lexicon)
        telling = marked(
            torch.cat([at(odd, find(is_strange & ~is_weak)), found.parts, found.spelled_out]), count
        )
        suspect = marked(torch.cat([at(odd, find(is_strange)), found.rarities]), count) | telling
        marked_up = torch.cat(
            [at(odd, find(is_cut_up | mixes_scripts | (shapes.digits > 0) | is_all_twins)), found.spelled_out]
        )
        script_votes = sum_by(odd, is_other_script.long() - (mixes_scripts & ~is_other_script).long(), count)
        return Verdicts(
            is_shielded,
            suspect & ~is_shielded,
            telling,
            marked(marked_up, count),
            script_votes,
            marked(found.parts, count),
        )

    def _has_odd_edge(self, batch: Batch, glance: Glance) -> Tensor:
        """`$hit` and `k***` have familiar cores, and `@$$` has none."""
        chunks, ragged = glance.chunks, glance.chunks.ragged
        starts, ends = at(chunks.core_starts, ragged), at(chunks.core_ends, ragged)
        lengths, trailing, costs = ends - starts, at(chunks.ends, ragged) - ends, at(glance.costs, ragged)
        before, after = at(batch.codes, starts - 1), at(batch.codes, ends)
        may_be_emphasized = (lengths >= self.SHORTEST_EMPHASIZED) & (costs <= self.TRUSTED_COST)
        opens_oddly = ~batch.has_at(starts - 1, chars.OPENER | chars.SPACE) & ~is_one_of(before, ":;,")
        opens_oddly &= ~(may_be_emphasized & (before == ord("*")))
        closes_oddly = ~batch.has_at(ends, chars.CLOSER | chars.SPACE)
        closes_oddly &= ~(
            may_be_emphasized & (after == ord("*")) & (batch.codes_at(batch.stepped(ends, 2)) != ord("*"))
        )
        is_short = (lengths == 1) | (lengths == 2) & (costs > self.TRUSTED_COST)
        closes_oddly |= is_short & (trailing > 1) & is_one_of(after, self.FILLERS)
        is_odd = torch.where(lengths > 0, opens_oddly | closes_oddly, (trailing > 2) & (after == ord("@")))
        return marked(at(ragged, find(is_odd)), chunks.count())

    def _scripts(self, shapes: Shapes, word_ids: Tensor) -> tuple[Tensor, Tensor]:
        """Whether each is a word of another script, and whether it has both such letters and plain ones."""
        text = shapes.text
        foreign = shapes.count_flag(chars.FOREIGN)
        has_foreign = foreign > 0
        if not holds_anywhere(has_foreign):
            return has_foreign, has_foreign
        is_shapeless = shapes.count(text.has(chars.FOREIGN) & ~text.has(chars.LOOK_ALIKE)) > 0
        is_mostly_foreign = foreign > shapes.count_flag(chars.LATIN) * 2
        is_other_script = has_foreign & (word_ids != words.UNKNOWN) | is_shapeless & is_mostly_foreign
        return is_other_script, has_foreign & (shapes.count_flag(chars.PLAIN) > 0)

    def _punctuation(self, shapes: Shapes, has_odd_edge: Tensor) -> tuple[Tensor, Tensor]:
        """Whether each has marks that honest words lack, and whether it is familiar words joined by marks."""
        joiners = shapes.count(is_joiner(shapes.text) | is_one_of(shapes.text.codes, '.,_:?"()'))
        is_cut_up = (
            has_odd_edge | (shapes.inner_marks > joiners) | (shapes.lone_letters > self.MOST_LONE_LETTERS)
        )
        gaps = shapes.pieces - 1
        is_compound = ~is_cut_up & (shapes.strange_pieces == 0) & (gaps > 0) & (shapes.inner_marks >= gaps)
        is_compound &= shapes.count_of("()") < 2
        # `f--k` is no compound.
        return is_cut_up, is_compound & ((shapes.lone_letters == 0) | (shapes.inner_marks == gaps))

    def _is_harmless(self, shapes: Shapes, has_odd_edge: Tensor) -> Tensor:
        """`@55` may be a word, but not `$55`, `T_T`, `o.O`, `member(s)` or `5μm`."""
        may_be_word = (shapes.digits <= 2) & (shapes.text.codes_at(shapes.starts) == ord("@"))
        is_face = (
            (shapes.lengths == 3) & (shapes.lone_letters == 2) & (shapes.count_of("._") == 1) & ~has_odd_edge
        )
        has_ending = (
            (shapes.inner_marks == 1)
            & (shapes.count_of("(") == 1)
            & (shapes.text.codes_at(shapes.core_ends) == ord(")"))
        )
        is_unit = (shapes.letters <= 2) & (shapes.count(near(self.is_unit_letter, shapes.text.codes)) == 1)
        return (shapes.letters == 0) & ~may_be_word | is_face | has_ending | is_unit

"""Chooses the spans that the decoder reads."""

from typing import Final

import torch
from torch import Tensor, nn

from normalizer.decoder.spans import Spans
from normalizer.model import chars, words
from normalizer.model.batch import Batch
from normalizer.model.chunks import Chunks
from normalizer.model.hashing import TextHashes, look_up
from normalizer.model.lexicon import Lexicon, cost_of, has_trait
from normalizer.model.tensors import at, expand, find, following, marked, owners, previous, sum_by
from normalizer.triage.fragments import Fragments
from normalizer.triage.language import Language
from normalizer.triage.shapes import Shapes
from normalizer.triage.shields import Shields


class Triage(nn.Module):
    """A suspect chunk is read with its neighbours; a passage with many suspects is read whole."""

    # Language and evidence are judged for each passage, so that padding cannot dilute them.
    PASSAGE_LENGTH: Final[int] = 512
    # The decoder's steps grow with its longest span. Only a chunk that runs on past its passage is cut.
    LONGEST_SPAN: Final[int] = 1024
    # A passage is read whole when it has two suspects, and one chunk in this many is suspect.
    SPARSEST_ATTACK: Final[int] = 7
    # `ki!!` has the core `ki`: a word, but too short and rare to trust beside marks.
    TRUSTED_SHORT_COST: Final[int] = 115

    def __init__(self) -> None:
        super().__init__()
        self.shields = Shields()
        self.fragments = Fragments()
        self.language = Language()

    def forward(self, batch: Batch, lexicon: Lexicon, was_disguised: Tensor, max_length: int) -> Spans | None:
        """`was_disguised` says, by post, whether the character stage changed it."""
        chunks = Chunks(batch)
        lengths = chunks.core_ends - chunks.core_starts
        hashes = TextHashes(at(batch.alphabet.folded, batch.codes))
        core_hashes = hashes.of(chunks.core_starts, chunks.core_ends)
        word_ids = look_up(lexicon.table, core_hashes)
        costs = cost_of(lexicon, word_ids)

        posts = owners(torch.searchsorted(chunks.starts, batch.boundaries).diff())
        offsets = chunks.starts - at(batch.boundaries, posts) - 1
        passage_counts = batch.lengths() // self.PASSAGE_LENGTH + 1
        passages = at(passage_counts.cumsum(0) - passage_counts, posts) + offsets // self.PASSAGE_LENGTH
        passage_count = int(passage_counts.sum())

        has_odd_edge = self._has_odd_edge(batch, chunks, costs)
        odd = find(has_odd_edge | ~has_trait(lexicon, word_ids, words.ESTABLISHED))
        shapes = Shapes(batch, chunks, odd, lexicon)
        is_shielded = has_trait(lexicon, word_ids, words.KEPT) | (offsets >= max_length)
        is_shielded |= marked(at(odd, find(self.shields(shapes, lexicon))), chunks.count())
        is_strange, is_marked_up, is_other_script = self._judge(
            shapes, at(word_ids, odd), at(has_odd_edge, odd), lexicon
        )
        is_fragment, is_spelled_out = self.fragments(batch, chunks, hashes, core_hashes, costs, lexicon)
        is_suspect = (marked(at(odd, find(is_strange)), chunks.count()) | is_fragment) & ~is_shielded

        voters = find(at(sum_by(passages, is_suspect, passage_count) > 0, passages) & ~is_shielded)
        is_other_script = at(marked(at(odd, find(is_other_script)), chunks.count()), voters)
        is_foreign = self.language(
            at(word_ids, voters),
            at(lengths, voters),
            is_other_script,
            at(passages, voters),
            passage_count,
            lexicon,
        )
        # In another language, an unfamiliar word is no sign of anything. Digits and symbols in it still are.
        is_suspect &= (
            ~at(is_foreign, passages) | is_spelled_out | marked(at(odd, find(is_marked_up)), chunks.count())
        )

        was_disguised = at(was_disguised, owners(passage_counts))
        sizes = sum_by(passages, ~is_shielded, passage_count)
        suspects = sum_by(passages, is_suspect, passage_count)
        is_attacked = (
            (suspects + was_disguised >= 2) & (suspects * self.SPARSEST_ATTACK >= sizes) & ~is_foreign
        )
        joins_previous = passages == previous(passages, -1)
        is_open = (
            is_suspect | (previous(is_suspect) & joins_previous) | following(is_suspect & joins_previous)
        )
        is_open = (is_open | at(is_attacked, passages)) & ~is_shielded

        if not bool(is_open.any()):
            return None

        joins_previous &= is_open & previous(is_open)
        firsts, lasts = find(is_open & ~joins_previous), find(is_open & ~following(joins_previous))
        limits = at(batch.boundaries, at(posts, lasts)) + 1 + max_length
        starts, ends, spans = self._cut(
            at(chunks.starts, firsts), torch.minimum(at(chunks.ends, lasts), limits)
        )
        read, span_passages = torch.unique_consecutive(at(at(passages, firsts), spans), return_inverse=True)
        text = batch.excerpt(starts, ends)
        return Spans(
            text, lexicon, span_passages, at(sizes, read), at(is_foreign, read), at(was_disguised, read)
        )

    def _has_odd_edge(self, batch: Batch, chunks: Chunks, costs: Tensor) -> Tensor:
        """`$hit` and `k***` have familiar cores."""
        ragged = find((chunks.core_starts != chunks.starts) | (chunks.core_ends != chunks.ends))
        starts, ends = at(chunks.core_starts, ragged), at(chunks.core_ends, ragged)
        is_odd = ~batch.has_at(starts - 1, chars.OPENER | chars.SPACE) | ~batch.has_at(
            ends, chars.CLOSER | chars.SPACE
        )
        is_odd |= (ends - starts <= 2) & (at(costs, ragged) > self.TRUSTED_SHORT_COST)
        is_odd |= (ends - starts == 1) & (at(chunks.ends, ragged) - ends > 1)
        return marked(at(ragged, find(is_odd)), chunks.count())

    def _judge(
        self, shapes: Shapes, word_ids: Tensor, has_odd_edge: Tensor, lexicon: Lexicon
    ) -> tuple[Tensor, Tensor, Tensor]:
        """By odd chunk: whether it is suspect, whether it would be in any language, and whether it is in another script."""
        text = shapes.text
        foreign = shapes.count_flag(chars.FOREIGN)
        is_shapeless = shapes.count(text.has(chars.FOREIGN) & ~text.has(chars.LOOK_ALIKE)) > 0
        is_other_script = (foreign > 0) & (word_ids != words.UNKNOWN)
        is_other_script |= is_shapeless & (foreign > shapes.count_flag(chars.LATIN) * 2)

        joiners = shapes.count_of("-/.,_") + shapes.count_flag(chars.APOSTROPHE)
        is_compound = (shapes.strange_pieces == 0) & (joiners == shapes.inner_marks) & (shapes.pieces > 1)
        is_compound &= (shapes.inner_marks >= shapes.pieces - 1) & (shapes.lone_letters < 3) & ~has_odd_edge
        is_compound &= ~has_trait(lexicon, shapes.joined_words, words.ESTABLISHED)
        # `@$$` has no core, but `:-)` and `$15` need no reading.
        is_symbolic = (
            (shapes.ends - shapes.starts >= 3)
            & (shapes.digits < 3)
            & (text.codes_at(shapes.starts) == ord("@"))
        )
        is_strange = ((shapes.letters > 0) | is_symbolic) & ~is_compound & ~is_other_script

        has_symbols = (
            (shapes.digits > 0) | (shapes.inner_marks > joiners) | has_odd_edge | (shapes.lone_letters >= 3)
        )
        is_marked_up = has_symbols | (shapes.count_flag(chars.TWIN) == shapes.solids)
        is_marked_up |= (foreign > 0) & (shapes.count_flag(chars.PLAIN) > 0)
        return is_strange, is_marked_up, is_other_script

    def _cut(self, starts: Tensor, ends: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """The ranges in parts of bounded length, and the range that each part came from."""
        counts = (ends - starts + self.LONGEST_SPAN - 1) // self.LONGEST_SPAN
        ranges = owners(counts)
        part_starts = at(starts, ranges) + expand(torch.zeros_like(counts), counts) * self.LONGEST_SPAN
        return part_starts, torch.minimum(part_starts + self.LONGEST_SPAN, at(ends, ranges)), ranges

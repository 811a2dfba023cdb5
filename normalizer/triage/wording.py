"""Weighs the words of the passages that are not in the model's first language."""

from typing import Final

import torch
from torch import Tensor, nn

from normalizer.lexicon import words
from normalizer.lexicon.lexicon import Lexicon, has_trait, keys_of, words_in
from normalizer.tensors.hashing import TextHashes
from normalizer.tensors.ranges import at, find, following, has, last_true
from normalizer.tensors.word_filter import holds
from normalizer.text import chars
from normalizer.text.batch import Batch
from normalizer.triage.first_look import Words
from normalizer.triage.fragments import Fragments, Row


class Wording(nn.Module):
    # How much better a passage must fit another language than the first, to be judged by that one's words.
    OTHER_LANGUAGE_MARGIN: Final[int] = 25
    # And how much better still one that the model does not repair.
    UNLISTED_MARGIN: Final[int] = 40
    # A frequency list has most shorter strings, the slips among them.
    SHORTEST_RARE_FORM: Final[int] = 6

    def __init__(self, language_count: int, known_count: int) -> None:
        super().__init__()
        self.language_count = language_count
        self.fragments = Fragments()
        numbers = torch.arange(known_count)
        margins = self.OTHER_LANGUAGE_MARGIN * (numbers > 0) + self.UNLISTED_MARGIN * (
            numbers >= language_count
        )
        # Ties go to the earlier language.
        self.handicaps = (margins << 6) + numbers

    def forward(
        self, batch: Batch, seen: Words, passages: Tensor, costs: Tensor, lexicon: Lexicon
    ) -> tuple[Tensor, Tensor]:
        """By word: its points and its traits. `costs` are [passage, language]."""
        traits = at(lexicon.traits, seen.ids)
        languages = at(self.handicaps.add(costs, alpha=64).argmin(1), passages)
        rows = find(languages)
        if rows.size(0) == 0:
            return seen.wording, traits
        languages, passages, hashes = at(languages, rows), at(passages, rows), at(seen.hashes, rows)
        starts, ends = at(seen.starts, rows), at(seen.ends, rows)
        is_listed = languages < self.language_count
        languages *= is_listed
        word_ids = words_in(lexicon, hashes, languages)
        own_traits = at(lexicon.traits, word_ids) | at(traits, rows) * (languages == 0)
        strange = find(~has(own_traits | at(traits, rows), words.ESTABLISHED))
        is_sign = self._is_sign(
            batch.excerpt(at(starts, strange), at(ends, strange)), at(languages, strange), lexicon
        )

        row = Row(hashes, ends - starts, at(lexicon.costs, word_ids), passages == following(passages, -1))
        parts, _ = self.fragments(row, languages, lexicon)
        parts = at(parts, find(at(is_listed | (row.lengths == 1), parts)))
        points = torch.zeros_like(rows).scatter_(0, strange, 2 * is_sign).index_fill_(0, parts, 2)
        return seen.wording.scatter(0, rows, points), traits.scatter_(0, rows, own_traits)

    def _is_sign(self, text: Batch, languages: Tensor, lexicon: Lexicon) -> Tensor:
        """By unfamiliar word. In a language that the model lacks, only one with a digit or two scripts is."""
        letters = text.count_flag_by_post(chars.LETTER | chars.MARK | chars.APOSTROPHE)
        latin, foreign = text.count_flag_by_post(chars.LATIN), text.count_flag_by_post(chars.FOREIGN)
        is_mixed = (letters < text.lengths()) | (latin > 0) & (foreign > 0)
        # An elided article, as in `l'homme`, is no part of the word.
        ends = text.boundaries[1:]
        starts = at(last_true(text.has(chars.APOSTROPHE | chars.BOUNDARY)), ends - 1) + 1
        stems = TextHashes(at(text.alphabet.folded, text.codes)).of(starts, ends)
        # A language that inflects has far more forms than the lexicon has room for.
        is_word = holds(lexicon.rare_words, keys_of(stems, languages)) & (
            ends - starts >= self.SHORTEST_RARE_FORM
        )
        is_word |= has_trait(lexicon, words_in(lexicon, stems, languages), words.ESTABLISHED)
        return is_mixed | (languages > 0) & ~is_word

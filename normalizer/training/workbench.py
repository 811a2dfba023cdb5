"""The unscripted model, with its parameters open to change and the judge's features open to view."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from normalizer.api import Normalizer
from normalizer.build.parts import fitted_tables, tables_of
from normalizer.build.tables.parameters import Fitted
from normalizer.build.tables.word_list import WordList
from normalizer.catalog import DEFAULT_PROFILE
from normalizer.model.calls import flat_tensors, lengths_of, text_of
from normalizer.model.decoder.decoder import Trace
from normalizer.model.decoder.judge import Network
from normalizer.model.lexicon import words
from normalizer.model.lexicon.lexicon import has_trait
from normalizer.model.pipeline import TextNormalizer
from normalizer.model.tensors.ranges import at, nothing, previous, sum_by
from normalizer.training.examples import TrainingPost
from normalizer.training.grading import REAL_WEIGHT, WEIGHTS, Grade, grade
from normalizer.training.judging import TrainingSet

POSTS_PER_CALL = 2000
# Added to a hash once for each post before its own, it makes a key for a word of that post.
POST_SALT = 0x1F83D9ABFB41BD6B


class Graded(NamedTuple):
    """By repair."""

    features: Tensor
    opens_company: Tensor
    grades: Tensor
    examples: Tensor

    def training_set(self, examples: Sequence[TrainingPost]) -> TrainingSet:
        by_example = torch.tensor([[each.weight, each.is_real] for each in examples], dtype=torch.float32)
        own, is_real = by_example[self.examples].t()
        own = own * REAL_WEIGHT ** (is_real * (self.grades != Grade.INVENTED))
        weights = torch.tensor([WEIGHTS[each] for each in Grade])[self.grades] * own
        return TrainingSet(
            self.features, self.opens_company, (self.grades <= Grade.RIGHT_TERM).float(), weights
        )


class Workbench:
    def __init__(self, listed: WordList, fitted: Fitted) -> None:
        self.listed = listed
        self.terms = {term for vocabulary in listed.vocabularies for term in vocabulary.categories}
        self._tables = tables_of([each.code for each in listed.languages], fitted)
        self.feature_names: list[str] = []  # of the judge, once anything is graded
        self.use(fitted)

    def use(self, fitted: Fitted) -> None:
        self.module = TextNormalizer(self._tables._replace(**fitted_tables(fitted)), DEFAULT_PROFILE)
        self.normalizer = Normalizer(self.module, "unfitted")

    def traces(self, examples: Sequence[TrainingPost]) -> Iterator[tuple[Trace, Tensor]]:
        """Each round of the decoder; and by position of its text, the example that it is from."""
        for first in range(0, len(examples), POSTS_PER_CALL):
            call = tensors_of([each.typed for each in examples[first : first + POSTS_PER_CALL]])
            for batch, trace in self.module.traces(*call):
                positions = trace.spans.text.origins.clamp_min(1)
                yield trace, at(batch.posts, batch.posts_at(positions)) + first

    def graded(self, examples: Sequence[TrainingPost]) -> Graded:
        """Every repair that the decoder proposes for these posts."""
        found = [self._graded(examples, *each) for each in self.traces(examples) if each[0].repairs.count()]
        found = found or [Graded(nothing(), nothing(), nothing(), nothing())]
        return Graded(*map(torch.cat, zip(*found, strict=True)))

    def _graded(self, examples: Sequence[TrainingPost], trace: Trace, posts: Tensor) -> Graded:
        spans, path, repairs = trace.spans, trace.path, trace.repairs
        self.feature_names = trace.columns.joined_names().split()
        written = self.module.decoder.writing(spans, path, trace.first_choices, path.costs)
        owners = repairs.owners.tolist()
        posts = at(posts, repairs.starts)
        is_term = has_trait(spans.lexicon, repairs.words.words, words.SENSITIVE)
        has_term = (sum_by(repairs.owners, is_term, repairs.count()) > 0).tolist()
        token_starts = at(spans.tokens.starts, repairs.first_tokens).tolist()
        token_ends = at(spans.tokens.ends, repairs.end_tokens - 1).tolist()
        typed, new = (text_of(codes.clamp(max=0x10FFFF).int()) for codes in (spans.text.codes, written.codes))

        # By repair: its tokens as they will read, in parts.
        readings: dict[int, list[str]] = {}
        offset = reached = 0
        for owner, start, end, length in zip(
            owners, written.starts.tolist(), written.ends.tolist(), written.lengths.tolist(), strict=True
        ):
            if owner not in readings:
                readings[owner], reached = [""], token_starts[owner]
            readings[owner][-1:] = (
                typed[reached:start],
                new[offset : offset + length],
                typed[end : token_ends[owner]],
            )
            offset, reached = offset + length, end

        grades = [
            grade(
                examples[post],
                typed[token_starts[row] : token_ends[row]],
                "".join(readings[row]),
                has_term[row],
                self.terms,
            )
            for row, post in enumerate(posts.tolist())
        ]
        companies, order = repairs.companies.sort(stable=True)
        features, opens = (
            trace.columns.matrix(Network.LARGEST_FEATURE).short(),
            companies != previous(companies, -1),
        )
        return Graded(features[order], opens, torch.tensor(grades)[order], posts[order])


def tensors_of(texts: Sequence[str]) -> tuple[Tensor, Tensor]:
    return flat_tensors(texts, lengths_of(texts))

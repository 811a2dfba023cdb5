"""The unscripted model, with its parameters open to change and its networks' features open to view."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from normalizer.api import Normalizer
from normalizer.build.parts import tables_of
from normalizer.catalog import DEFAULT_PROFILE
from normalizer.decoder.judge import Network
from normalizer.fitting.covers import Covered
from normalizer.fitting.examples import Example
from normalizer.fitting.grading import WEIGHTS, Grade, grade
from normalizer.fitting.judging import TrainingSet
from normalizer.lexicon import words
from normalizer.lexicon.lexicon import has_trait
from normalizer.lists import Lists
from normalizer.model.parameters import Parameters
from normalizer.pipeline import TextNormalizer
from normalizer.tables.hash_tables import codes_of
from normalizer.tables.honest import honest_model
from normalizer.tables.parameters import Arrays, Fitted, doubts_of, judgement_of
from normalizer.tables.word_list import WordList
from normalizer.tensors.ranges import at, find, following, nothing, sum_by

POSTS_PER_CALL = 2000
# What a suspicion weighs that names another term than the one that is hidden there.
OTHER_TERM = 0.1


class Graded(NamedTuple):
    """By repair."""

    features: Tensor
    grades: Tensor
    examples: Tensor

    def training_set(self, examples: Sequence[Example]) -> TrainingSet:
        own = torch.tensor([example.weight for example in examples], dtype=torch.float32)
        weights = torch.tensor([WEIGHTS[each] for each in Grade])[self.grades] * own[self.examples]
        return TrainingSet(self.features, (self.grades <= Grade.RIGHT_TERM).float(), weights)


class Workbench:
    def __init__(self, listed: WordList, fitted: Fitted) -> None:
        self.listed = listed
        self.tables = tables_of([each.code for each in listed.languages], fitted, Lists())
        self.terms = {term for vocabulary in listed.vocabularies for term in vocabulary.categories}
        self._use()

    def use(self, fitted: Fitted) -> None:
        """Its model of honest text, and its judge."""
        self._use(judge=judgement_of(fitted.judge))
        self.use_honest(fitted.honest)

    def use_doubts(self, doubts: dict[str, list[int]]) -> None:
        self._use(doubts=doubts_of(doubts))

    def use_costs(self, costs: Parameters) -> None:
        self._use(costs=costs)

    def use_honest(self, honest: Arrays) -> None:
        self._use(honest=honest_model(honest))

    def _use(self, **parts: Any) -> None:
        self.tables = self.tables._replace(**parts)
        self.module = TextNormalizer(self.tables, DEFAULT_PROFILE)
        self.normalizer = Normalizer(self.module, "unfitted")

    @contextmanager
    def watching(self, hooks: Mapping[Any, Callable[[Any, Any], None]]) -> Iterator[None]:
        """Each hook gets its module's arguments and result. Meanwhile the networks believe everything."""
        with ExitStack() as stack, torch.no_grad():
            for owner in (self.module.decoder.judge, self.module.spotter):
                stack.callback(setattr, owner, "network", owner.network)
                owner.network = _Credulous()  # type: ignore[assignment]
            for module, hook in hooks.items():
                stack.enter_context(
                    module.register_forward_hook(
                        lambda _, arguments, result, hook=hook: hook(arguments, result)
                    )
                )
            yield

    def graded(self, examples: Sequence[Example]) -> Graded:
        """Every repair that the decoder proposes for these posts."""
        decoder, seen, found = self.module.decoder, dict[str, Any](), list[Graded]()

        def note_writing(arguments: Any, written: Any) -> None:
            if len(written.starts):
                found.append(self._graded(seen, examples, arguments[0], arguments[1], written))

        hooks = {
            self.module.triage: lambda arguments, _: seen.update(batch=arguments[0]),
            decoder.judge.features: lambda arguments, columns: seen.update(
                repairs=arguments[2], columns=columns
            ),
            decoder.writing: note_writing,
        }
        with self.watching(hooks):
            for seen["first"], call in calls([example.typed for example in examples]):
                self.module.changes(*call)
        return (
            Graded(*map(torch.cat, zip(*found, strict=True)))
            if found
            else Graded(nothing(), nothing(), nothing())
        )

    def _graded(
        self, seen: dict[str, Any], examples: Sequence[Example], spans: Any, path: Any, written: Any
    ) -> Graded:
        repairs, batch, text = seen["repairs"], seen["batch"], spans.text
        is_made = (path.chosen.defenses > 0) | path.needs_space | following(path.needs_space)
        owners = at(repairs.owners, find(at(is_made, repairs.rows))).tolist()
        posts = at(batch.posts, batch.posts_at(at(text.origins, repairs.starts))) + seen["first"]
        is_term = has_trait(spans.lexicon, repairs.words.words, words.SENSITIVE)
        has_term = (sum_by(repairs.owners, is_term, repairs.count()) > 0).tolist()
        token_starts = at(spans.tokens.starts, repairs.first_tokens).tolist()
        token_ends = at(spans.tokens.ends, repairs.end_tokens - 1).tolist()
        typed, new = _text(text.codes), _text(written.codes)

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

        rows = list(readings)
        grades = [
            grade(
                examples[post],
                typed[token_starts[row] : token_ends[row]],
                "".join(readings[row]),
                has_term[row],
                self.terms,
            )
            for row, post in zip(rows, posts[rows].tolist(), strict=True)
        ]
        return Graded(
            seen["columns"].matrix(Network.LARGEST_FEATURE)[rows].short(), torch.tensor(grades), posts[rows]
        )

    def suspicions(self, posts: Sequence[Covered], are_names: bool = False) -> TrainingSet:
        """Every place where the spotter looks for a term in these posts."""
        features, truths, weights = list[Tensor](), list[bool](), list[float]()
        hooks = {
            self.module.spotter.features: lambda _, columns: features.append(
                columns.matrix(Network.LARGEST_FEATURE).short()
            )
        }
        with self.watching(hooks):
            for first, call in calls([post.text for post in posts]):
                found = self.module.suspicions(*call, are_names, 0)
                spelled, term_ends = _text(found.code_points), found.lengths.cumsum(0)
                for row, start, end, length, term_end in torch.stack(
                    [*found[:3], found.lengths, term_ends], 1
                ).tolist():
                    is_right, weight = _is_hidden(
                        posts[first + row], start, end, spelled[term_end - length : term_end]
                    )
                    truths.append(is_right)
                    weights.append(weight)
        return TrainingSet(
            torch.cat(features or [nothing()]), torch.tensor(truths).float(), torch.tensor(weights)
        )


def _is_hidden(post: Covered, start: int, end: int, term: str) -> tuple[bool, float]:
    """Whether the term is meant in that range, and how much that weighs."""
    text = post.text
    if text[start:end].lower() == term and not any(
        map(str.isalpha, text[start - 1 : start] + text[end : end + 1])
    ):
        return False, 0  # a plain match needs no judging
    if not post.term or end <= post.start or start >= post.end:
        return False, post.weight
    is_right = term == post.term and abs(start - post.start) + abs(end - post.end) <= 1
    return is_right, post.weight * (1 if is_right else OTHER_TERM)


def calls(texts: Sequence[str]) -> Iterator[tuple[int, tuple[Tensor, Tensor]]]:
    """The index of each call's first text, and its arguments."""
    for first in range(0, len(texts), POSTS_PER_CALL):
        codes, offsets = codes_of(
            [text.encode(errors="replace").decode() for text in texts[first : first + POSTS_PER_CALL]]
        )
        yield first, (codes, offsets.diff())


def _text(codes: Tensor) -> str:
    return codes.clamp(max=0x10FFFF).int().numpy().tobytes().decode("utf-32-le")


class _Credulous(nn.Module):
    LARGEST_FEATURE = Network.LARGEST_FEATURE

    def forward(self, features: Tensor) -> Tensor:
        return torch.full([len(features)], 1000)

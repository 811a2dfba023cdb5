"""The unscripted model, with its parameters open to change and the judge's features open to view."""

import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from normalizer.api import Normalizer
from normalizer.build.parts import tables_of
from normalizer.catalog import DEFAULT_PROFILE
from normalizer.fitting.examples import Example
from normalizer.lexicon import words
from normalizer.lexicon.lexicon import has_trait
from normalizer.lists import Lists
from normalizer.pipeline import TextNormalizer
from normalizer.tables.characters import folding
from normalizer.tables.honest import honest_model
from normalizer.tables.parameters import Arrays, Fitted, layers_of
from normalizer.tables.word_list import WordList
from normalizer.tensors.ranges import at, find, following, sum_by

WORD = re.compile(r"[^\W_]+")
# The corpora hold some of this, and it is neither an attack nor harmed by a repair.
SELF_CENSORED = re.compile(r"[a-z]\*\*|[a-z]{2}\*[a-z]|[a-z]\*[a-z]{2}", re.IGNORECASE)
POSTS_PER_CALL = 2000
# What a wrong repair weighs beside a right one: where it harms honest text, where it also makes up a term,
# where it only shortens a stretched word, and where it trades one wrong word for another.
HARM, INVENTED_TERM, SHORTENED, MISREAD = 1.0, 3.0, 0.1, 0.15
# What a right repair weighs that brings a term to light, which is what a classifier needs most.
FOUND_TERM = 1.5
# Other languages have small corpora, of edited text, which understate how freely people write them.
HARM_TO_OTHER_LANGUAGES = 5.0
# Made of notation, a term is wholly our invention; made of a slip, it is often what the author meant.
FROM_NOTATION = 2.5


class TrainingSet(NamedTuple):
    """By repair."""

    features: Tensor
    is_right: Tensor
    weights: Tensor


def joined(parts: Sequence[TrainingSet]) -> TrainingSet:
    return TrainingSet(*map(torch.cat, zip(*parts, strict=True)))


def words_of(text: str) -> list[str]:
    return WORD.findall(text.translate(folding()).replace("'", ""))


def _squeezed(text: str) -> str:
    return re.sub(r"(.)\1+", r"\1", text.lower())


class Workbench:
    def __init__(self, listed: WordList, fitted: Fitted) -> None:
        self.tables = tables_of([each.code for each in listed.languages], fitted, Lists())
        self.module = TextNormalizer(self.tables, DEFAULT_PROFILE)
        self.normalizer = Normalizer(self.module, "unfitted")
        self.terms = {term for vocabulary in listed.vocabularies for term in vocabulary.categories}

    def use(self, fitted: Fitted) -> None:
        self._use(costs=fitted.costs, honest=honest_model(fitted.honest), judge=layers_of(fitted.judge))

    def _use(self, **parts: Any) -> None:
        self.tables = self.tables._replace(**parts)
        self.module = TextNormalizer(self.tables, DEFAULT_PROFILE)
        self.normalizer = Normalizer(self.module, "unfitted")

    def use_without_judge(self, fitted: Fitted) -> None:
        """Every repair that the decoder finds is then made."""
        self.use(fitted)
        self.module.decoder.judge = _Absent()  # type: ignore[assignment]

    def use_honest(self, honest: Arrays) -> None:
        self._use(honest=honest_model(honest))

    def training_set(self, examples: Sequence[Example]) -> TrainingSet:
        """Every repair that the decoder proposes for these posts, and whether it is right."""
        decoder, seen = self.module.decoder, dict[str, Any]()
        found: list[TrainingSet] = []

        def note_features(_: object, arguments: tuple[Any, ...], features: Tensor) -> None:
            seen["repairs"], seen["features"] = arguments[2], features

        def note_writing(_: object, arguments: tuple[Any, ...], written: Any) -> None:
            if len(written.starts):
                found.append(self._graded(seen, arguments[0], arguments[1], written))

        network, decoder.judge.network = decoder.judge.network, _Credulous()  # type: ignore[assignment]
        hooks = [
            decoder.register_forward_pre_hook(lambda _, arguments: seen.update(batch=arguments[0])),
            decoder.judge.features.register_forward_hook(note_features),
            decoder.writing.register_forward_hook(note_writing),
        ]
        try:
            for start in range(0, len(examples), POSTS_PER_CALL):
                seen["examples"] = examples[start : start + POSTS_PER_CALL]
                texts = [example.typed for example in seen["examples"]]
                codes = torch.tensor(list(map(ord, "".join(texts))), dtype=torch.int32)
                self.module.changes(codes, torch.tensor(list(map(len, texts))))
        finally:
            decoder.judge.network = network
            for hook in hooks:
                hook.remove()
        return joined(found) if found else TrainingSet(torch.empty(0), torch.empty(0), torch.empty(0))

    def _graded(self, seen: dict[str, Any], spans: Any, path: Any, written: Any) -> TrainingSet:
        repairs, batch, text = seen["repairs"], seen["batch"], spans.text
        is_made = (path.chosen.defenses > 0) | path.needs_space | following(path.needs_space)
        owners = at(repairs.owners, find(at(is_made, repairs.rows))).tolist()
        posts = at(batch.posts, batch.posts_at(at(text.origins, repairs.starts))).tolist()
        is_term = has_trait(spans.lexicon, repairs.words.words, words.SENSITIVE)
        has_term = (sum_by(repairs.owners, is_term, repairs.count()) > 0).tolist()
        chunk_starts = at(spans.tokens.starts, repairs.first_tokens).tolist()
        chunk_ends = at(spans.tokens.ends, repairs.end_tokens - 1).tolist()
        typed, new = (
            "".join(map(chr, codes.clamp(max=0x10FFFF).tolist())) for codes in (text.codes, written.codes)
        )

        # By repair: its chunks as they will read, in parts.
        readings: dict[int, list[str]] = {}
        offset = reached = 0
        for owner, start, end, length in zip(
            owners, written.starts.tolist(), written.ends.tolist(), written.lengths.tolist(), strict=True
        ):
            if owner not in readings:
                readings[owner], reached = [""], chunk_starts[owner]
            readings[owner][-1:] = (
                typed[reached:start],
                new[offset : offset + length],
                typed[end : chunk_ends[owner]],
            )
            offset, reached = offset + length, end

        grades = [
            _grade(
                seen["examples"][posts[owner]],
                typed[chunk_starts[owner] : chunk_ends[owner]],
                "".join(parts),
                has_term[owner],
                self.terms,
            )
            for owner, parts in readings.items()
        ]
        is_right, weights = torch.tensor(grades).unbind(1)
        return TrainingSet(seen["features"][list(readings)].short(), is_right, weights)


def _grade(example: Example, typed: str, read: str, has_term: bool, terms: set[str]) -> tuple[float, float]:
    """Whether a repair is right, and how much that weighs."""
    if example.typed != example.clean and f" {typed} " not in f" {example.clean} ":
        meant, found = set(words_of(example.clean)), words_of(read)
        right = sum(word in meant for word in found)
        if 2 * right > len(found) or (right == len(found) - 1 > 0 and has_term):
            return 1, example.weight * (FOUND_TERM if has_term else 1)
        # One term in the place of another invents no abuse: `k***` fits several.
        is_invented = has_term and terms.isdisjoint(meant.difference(words_of(example.typed)))
        return 0, example.weight * (HARM if is_invented else MISREAD)
    if has_term and SELF_CENSORED.search(typed):
        return 0, 0
    # Outside English, whose list knows the usual stretchings, each is one more honest post changed.
    is_shortened = (
        example.language == "en" and _squeezed(typed) == _squeezed(read) and re.search(r"(.)\1\1", typed)
    )
    if example.typed == example.clean:
        harm = HARM if example.language == "en" else HARM_TO_OTHER_LANGUAGES
    else:
        # In an attacked post, the author's own slip may as well be mended, but not a name.
        harm = MISREAD if example.is_dense else HARM if typed[:1].isupper() else HARM / 2
    invented = INVENTED_TERM * (1 if typed.strip(".,!?").isalpha() else FROM_NOTATION)
    return 0, example.weight * (SHORTENED if is_shortened else invented if has_term else harm)


class _Credulous(torch.nn.Module):
    def forward(self, features: Tensor) -> Tensor:
        return torch.full([len(features)], 1000)


class _Absent(torch.nn.Module):
    def forward(self, spans: object, path: Any, leads: object) -> Tensor:
        return torch.full_like(path.costs, 1000)

"""Calls the model so that one text's failure is no other text's."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol, cast

from normalizer import Edit, Match, Result
from stream.events.outcomes import Skipped

# A term, its category, and its start and end in the text as typed.
Term = tuple[str, str, int, int]


class Model(Protocol):
    """The part of `normalizer.Normalizer` that events need."""

    @property
    def model_id(self) -> str: ...

    def changes(self, texts: list[str], /) -> Mapping[int, Result]: ...


class SignallingModel(Model, Protocol):
    """What they need besides to include signals."""

    def signals(self, texts: list[str], results: Any, /) -> Sequence[tuple[float, Sequence[Term]]]: ...


class MatchingModel(Protocol):
    """What they need besides to include matches, and to read names."""

    def changes(self, texts: list[str], /, *, names: bool = False) -> Mapping[int, Result]: ...

    def matches(
        self, texts: list[str], results: Any = None, /, *, names: bool = False
    ) -> Sequence[Sequence[Match]]: ...


class Wanted(NamedTuple):
    """The parts of a report that cost extra."""

    edits: bool = False
    signals: bool = False
    confidences: bool = False
    matches: bool = False


class Finding(NamedTuple):
    """What there is to say about a text that the model did not simply pass."""

    text: str
    defenses: tuple[str, ...] = ()
    edits: tuple[Edit, ...] = ()
    skipped: Skipped | None = None
    score: float = 0.0
    revealed: tuple[Term, ...] = ()
    # One for each edit, if they are wanted.
    confidences: tuple[float, ...] = ()
    matches: tuple[Match, ...] = ()


def require_matches(model: Model) -> None:
    """Raises `ModelError` now, where otherwise every text would fail."""
    cast(MatchingModel, model).matches([])


def examine(
    model: Model, texts: list[str], wanted: Wanted, errors: Counter[str], names: bool = False
) -> dict[int, Finding]:
    """Findings by position in `texts`. A call that fails is halved until the texts at fault stand alone."""
    try:
        return _findings(model, texts, wanted, names)
    except Exception as error:
        if len(texts) == 1:
            errors[type(error).__name__] += 1
            return {0: Finding(texts[0], skipped=Skipped.ERROR)}

    middle = len(texts) // 2
    first = examine(model, texts[:middle], wanted, errors, names)
    second = examine(model, texts[middle:], wanted, errors, names)
    return first | {middle + index: finding for index, finding in second.items()}


def _findings(model: Model, texts: list[str], wanted: Wanted, names: bool) -> dict[int, Finding]:
    results = cast(MatchingModel, model).changes(texts, names=True) if names else model.changes(texts)
    findings = {index: _finding(result, wanted) for index, result in results.items()}
    if wanted.signals:
        for index, (score, revealed) in enumerate(cast(SignallingModel, model).signals(texts, results)):
            if score or revealed:
                finding = findings.get(index) or Finding(texts[index])
                findings[index] = finding._replace(score=score, revealed=tuple(revealed))
    if wanted.matches:
        for index, matches in enumerate(cast(MatchingModel, model).matches(texts, results, names=names)):
            if matches:
                findings[index] = (findings.get(index) or Finding(texts[index]))._replace(
                    matches=tuple(matches)
                )
    return findings


def _finding(result: Result, wanted: Wanted) -> Finding:
    # Half a surrogate pair cannot be written. Raising here costs one post its repair, not the batch.
    result.text.encode()
    return Finding(
        result.text,
        result.defenses,
        result.edits if wanted.edits else (),
        Skipped.TOO_LONG if result.too_long else None,
        confidences=result.confidences if wanted.confidences else (),
    )

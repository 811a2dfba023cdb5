"""Calls the model so that one text's failure is no other text's."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple, Protocol

from normalizer import Edit, Result
from stream.events.outcomes import Skipped


class Model(Protocol):
    """The part of `normalizer.Normalizer` that events need."""

    @property
    def model_id(self) -> str: ...

    def changes(self, texts: list[str], /) -> Mapping[int, Result]: ...


class Finding(NamedTuple):
    """What there is to say about a text that the model did not simply pass."""

    text: str
    defenses: tuple[str, ...] = ()
    edits: tuple[Edit, ...] = ()
    skipped: Skipped | None = None


def examine(model: Model, texts: list[str], include_edits: bool, errors: Counter[str]) -> dict[int, Finding]:
    """Findings by position in `texts`. A call that fails is halved until the texts at fault stand alone."""
    try:
        return {index: _finding(result, include_edits) for index, result in model.changes(texts).items()}
    except Exception as error:
        if len(texts) == 1:
            errors[type(error).__name__] += 1
            return {0: Finding(texts[0], skipped=Skipped.ERROR)}

    middle = len(texts) // 2
    first = examine(model, texts[:middle], include_edits, errors)
    second = examine(model, texts[middle:], include_edits, errors)
    return first | {middle + index: finding for index, finding in second.items()}


def _finding(result: Result, include_edits: bool) -> Finding:
    # Half a surrogate pair cannot be written. Raising here costs one post its repair, not the batch.
    result.text.encode()
    return Finding(
        result.text,
        result.defenses,
        result.edits if include_edits else (),
        Skipped.TOO_LONG if result.too_long else None,
    )

"""What events ask of a model, and what they keep of its answers."""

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

"""Looks at records without a model: which texts they have, and which other strings."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from stream.events.codecs import Codec, IncomingHeaders
from stream.events.fields import JsonObject
from stream.events.outcomes import DeadLetter
from stream.events.paths import Step, spell_path
from stream.events.settings import EventSettings
from stream.events.texts import Texts

# Nobody would type a longer path.
DEEPEST_LISTED = 12


class Survey(NamedTuple):
    """The counts are of events, by path."""

    events: int
    found: Counter[str]
    strings: Counter[str]
    dead_letters: list[DeadLetter]


def survey(
    settings: EventSettings, values: Sequence[bytes | None], headers: Sequence[IncomingHeaders] | None = None
) -> Survey:
    """Raises `RegistryUnavailable`. It registers no schema."""
    trees, dead_letters = _read(settings.codec(), values, headers)
    found: Counter[str] = Counter()
    for field in settings.fields:
        for tree in trees:
            texts = Texts([], Counter())
            texts.add_field(field, tree)
            found[field.path] += bool(texts.visible)
    strings = Counter(path for tree in trees for path in dict.fromkeys(_string_paths(tree, ())))
    return Survey(len(trees), +found, strings, dead_letters)


def visible_texts(
    settings: EventSettings, values: Sequence[bytes | None], headers: Sequence[IncomingHeaders] | None = None
) -> tuple[list[str], list[DeadLetter]]:
    """What the model would be given to read."""
    trees, dead_letters = _read(settings.codec(), values, headers)
    texts = Texts([], Counter())
    for field in settings.fields:
        for tree in trees:
            texts.add_field(field, tree)
    return texts.visible, dead_letters


def _read(
    codec: Codec, values: Sequence[bytes | None], headers: Sequence[IncomingHeaders] | None
) -> tuple[list[JsonObject], list[DeadLetter]]:
    outcomes = [
        codec.read(value, headers[index] if headers else ())
        for index, value in enumerate(values)
        if value is not None
    ]
    trees = [outcome.tree for outcome in outcomes if not isinstance(outcome, DeadLetter)]
    return trees, [outcome for outcome in outcomes if isinstance(outcome, DeadLetter)]


def _string_paths(node: Any, steps: tuple[Step, ...]) -> Iterator[str]:
    if isinstance(node, str):
        yield spell_path(steps)
    elif isinstance(node, dict | list) and len(steps) < DEEPEST_LISTED:
        for step, child in node.items() if isinstance(node, dict) else ((None, item) for item in node):
            yield from _string_paths(child, (*steps, step))

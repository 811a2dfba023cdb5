"""Gathers the texts of a batch for one call of the model, and remembers where each one stood."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from stream.events.fields import Indexes, JsonObject, TextField
from stream.events.markup import VIEWS, View
from stream.events.model import Finding, Model, Wanted, examine
from stream.events.outcomes import Skipped

# For each field of one event. Far above what any platform allows, and small enough to bound an event's work.
MOST_TEXTS = 10_000
# The model needs some 140 bytes for each character, even of a text that is past its own length limit.
LONGEST_TEXT = 2**20

# The shape of a field's value, with each text's number in its place. What is not read is its `Skipped`,
# or None if it is absent or null.
Slots = Any


class Site(NamedTuple):
    """One object's value of one text field."""

    field: TextField
    holder: JsonObject
    indexes: Indexes
    slots: Slots


class Texts:
    def __init__(self, texts: list[str], errors: Counter[str]) -> None:
        """`texts` are plain texts that have their numbers already. Failures are counted in `errors`."""
        self._errors = errors
        # What the model is to read: of markup, what a reader sees.
        self.visible = texts
        self._views: dict[int, View] = {}
        self._names: list[int] = []
        self._room = 0

    def add_field(self, field: TextField, event: JsonObject) -> list[Site]:
        self._room = MOST_TEXTS
        return [
            Site(field, holder, indexes, self._add(holder.get(field.key), field, field.depth))
            for holder, indexes in field.holders(event)
        ]

    def add_value(self, field: TextField, value: object) -> Slots:
        self._room = MOST_TEXTS
        return self._add(value, field, field.depth)

    def examine(self, model: Model, wanted: Wanted) -> dict[int, Finding]:
        """Findings by number, in terms of the texts as typed."""
        if not any(self.visible):
            return {}
        findings = self._set_aside_longest()
        if names := [self.visible[slot] for slot in self._names]:
            found = examine(model, names, wanted, self._errors, names=True)
            findings |= {self._names[index]: finding for index, finding in found.items()}
            for slot in self._names:
                self.visible[slot] = ""
        findings |= examine(
            model, self.visible, wanted._replace(edits=True) if self._views else wanted, self._errors
        )
        for slot in findings.keys() & self._views.keys():
            try:
                findings[slot] = self._views[slot].carry_back(findings[slot])
            except Exception as error:
                self._errors[type(error).__name__] += 1
                findings[slot] = Finding(self._views[slot].source, skipped=Skipped.ERROR)
        return findings

    def _set_aside_longest(self) -> dict[int, Finding]:
        findings = {}
        if max(map(len, self.visible)) > LONGEST_TEXT:
            for slot, text in enumerate(self.visible):
                if len(text) > LONGEST_TEXT:
                    findings[slot] = Finding(text, skipped=Skipped.TOO_LONG)
                    self.visible[slot] = ""
        return findings

    def _add(self, value: object, field: TextField, depth: int) -> Slots:
        if depth and isinstance(value, list):
            return [self._add(item, field, depth - 1) for item in value]
        if depth or not isinstance(value, str):
            # Beside a text, an absent field is just optional; any other value may hide words.
            return None if value is None else Skipped.NO_TEXT
        if not self._room:
            return Skipped.TOO_LONG
        self._room -= 1
        if field.markup and len(value) <= LONGEST_TEXT:
            try:
                view = self._views[len(self.visible)] = VIEWS[field.markup](value)
            except Exception as error:
                self._errors[type(error).__name__] += 1
                return Skipped.ERROR
            value = view.text
        if field.is_name:
            self._names.append(len(self.visible))
        self.visible.append(value)
        return len(self.visible) - 1


def leaves(slots: Slots, indexes: Indexes = ()) -> Iterator[tuple[int | Skipped | None, Indexes]]:
    """Each slot, with its position in the arrays around it."""
    if isinstance(slots, list):
        for index, item in enumerate(slots):
            yield from leaves(item, (*indexes, index))
    else:
        yield slots, indexes


def reading_of(value: Any, slots: Slots, findings: dict[int, Finding], keep_others: bool) -> Any:
    """`value` with its texts repaired. What is no text becomes null, unless `keep_others`."""
    if isinstance(slots, int):
        return findings[slots].text if slots in findings else value
    if isinstance(slots, list):
        return [reading_of(*pair, findings, keep_others) for pair in zip(value, slots, strict=True)]
    return value if keep_others or slots is not Skipped.NO_TEXT else None

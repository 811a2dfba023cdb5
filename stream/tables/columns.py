"""Turns the rows of a table into events, and the output events into columns."""

from collections.abc import Sequence
from typing import Self

import orjson

from stream.events import Batch, EventSettings, TextField, Transformer
from stream.events.fields import REPORT_KEY
from stream.events.paths import spell_path
from stream.tables.table import Columns, Table, TableError, column_key

MOST_NAMES_SHOWN = 30
LONGEST_NAME_SHOWN = 40


class Plan:
    """Which columns are read and written. Small enough to send to another process."""

    def __init__(self, fields: Sequence[TextField], names: Sequence[str], replaces: bool) -> None:
        self.read = [field.key for field in fields]
        self.written: dict[str, str | None] = {field.key: field.key for field in fields if replaces}
        for field in fields:
            siblings = field.siblings(names)
            self.written |= dict.fromkeys(siblings, field.key)
            self.read += [name for name in siblings if name in names and replaces]
        self.written[REPORT_KEY] = None

    @classmethod
    def of(cls, settings: EventSettings, names: Sequence[str]) -> Self:
        return cls(settings.fields, names, settings.output_mode == "replace")

    def run(self, transformer: Transformer, cells: Columns) -> tuple[Columns, Batch]:
        rows = zip(*cells.values(), strict=True)
        batch = transformer([orjson.dumps(dict(zip(cells, row, strict=True))) for row in rows])
        events = [orjson.loads(output or b"") for output in batch.outputs]
        batch.outputs = []
        return {name: [event.get(name) for event in events] for name in self.written}, batch


def wanted_names(settings: EventSettings) -> list[str]:
    return [_name(field) for field in settings.fields]


def paths_of_columns(settings: EventSettings, table: Table) -> dict[str, tuple[str, ...]]:
    """The settings' lists of fields, with each spelled as the table has it."""
    paths = {}
    for field in settings.fields:
        name = _find(_name(field), table.names)
        paths[spell_path([name, *[None] * table.depth(name)])] = field.markup
    return {
        "text_fields": tuple(paths),
        "html_fields": tuple(path for path, markup in paths.items() if markup == "html"),
        "markdown_fields": tuple(path for path, markup in paths.items() if markup == "markdown"),
    }


def _name(field: TextField) -> str:
    """A table is flat, so a dot is part of a column's name."""
    return ".".join(step for step in (*field.parents, field.key) if step is not None)


def _find(wanted: str, names: Sequence[str]) -> str:
    matches = [name for name in names if name == wanted] or [
        name for name in names if column_key(name) == column_key(wanted)
    ]
    if len(matches) > 1:
        raise TableError(f"more than one column is named {wanted!r}; rename all but one")
    if not matches:
        shown = ", ".join(repr(name[:LONGEST_NAME_SHOWN]) for name in names[:MOST_NAMES_SHOWN])
        rest = ", ..." if len(names) > MOST_NAMES_SHOWN else ""
        raise TableError(
            f"there is no column {wanted!r}; the columns are {shown}{rest}; --text-fields says which to read"
        )
    return matches[0]

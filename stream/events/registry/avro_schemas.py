"""Avro schemas as tables of named types, which makes them easy to extend and to write out again."""

import json
from collections.abc import Iterator
from typing import Any

from confluent_kafka.schema_registry import Schema

from stream.events.fields import REPORT_KEY, TextField, fold
from stream.events.paths import Step
from stream.events.registry.client import Registry
from stream.events.registry.layout import Extension

PRIMITIVES = ("null", "boolean", "int", "long", "float", "double", "bytes", "string")
RECORDS = ("record", "error")
# Under which key a collection has the type of its contents.
CONTENTS = {"array": "items", "map": "values"}

# A name, a list for a union, or an object.
Type = Any


def _record(name: str, **fields: Type) -> Type:
    return {"type": "record", "name": name, "fields": [_field(*field) for field in fields.items()]}


def _field(name: str, type: Type) -> dict[str, Any]:
    is_optional = isinstance(type, list)
    return {"name": name, "type": type} | ({"default": None} if is_optional else {})


def _array(items: Type) -> Type:
    return {"type": "array", "items": items}


_EDIT = _record(
    "atn.Edit", field="string", start="int", end="int", replacement="string", defenses=_array("string")
)
_REVEALED = _record("atn.Revealed", term="string", category="string", field="string", start="int", end="int")
# Always whole, so that switching edits or signals on makes no new version of the schema.
REPORT = _record(
    "atn.Normalization",
    changed="boolean",
    defenses=_array("string"),
    model="string",
    skipped=["null", "string"],
    edits=["null", _array(_EDIT)],
    score=["null", "double"],
    revealed=["null", _array(_REVEALED)],
)
_MATCH = _record(
    "atn.Match",
    term="string",
    category="string",
    field="string",
    start="int",
    end="int",
    how="string",
    confidence="double",
)
REPORT_WITH_MATCHES = REPORT | {"fields": [*REPORT["fields"], _field("matches", ["null", _array(_MATCH)])]}


class AvroSchema:
    """Every named type stands in `named`, and everywhere else by its full name."""

    def __init__(self, schema: Schema, registry: Registry) -> None:
        self.named: dict[str, Type] = {}
        self.root = self._load(schema, registry)

    def extend(self, extension: Extension) -> None:
        for field in extension.fields:
            for record in self._records_at(self.root, field.parents):
                _add_siblings(record, field)
        report = REPORT_WITH_MATCHES if extension.has_matches else REPORT
        for record in self._records_at(self.root, ()):
            _put(record, _field(REPORT_KEY, ["null", self._take_apart(report, "")]))

    def whole(self) -> Type:
        """The schema in one piece, with what it referred to written in."""
        return self._put_together(self.root, set())

    def _load(self, schema: Schema, registry: Registry) -> Type:
        for reference in schema.references or ():
            self._load(registry.referenced(reference).schema, registry)
        return self._take_apart(json.loads(schema.schema_str or ""), "")

    def _take_apart(self, type: Type, namespace: str) -> Type:
        if isinstance(type, list):
            return [self._take_apart(branch, namespace) for branch in type]
        if isinstance(type, str):
            name = _full_name(type, namespace)
            return name if name in self.named else type
        if key := CONTENTS.get(type["type"]):
            return type | {key: self._take_apart(type[key], namespace)}
        if type["type"] not in (*RECORDS, "enum", "fixed"):
            return type if type["type"] in PRIMITIVES else self._take_apart(type["type"], namespace)
        name = _full_name(type["name"], type.get("namespace", namespace))
        namespace, _, short_name = name.rpartition(".")
        named = self.named[name] = type | {"name": short_name, "namespace": namespace}
        if "fields" in named:
            named["fields"] = [
                field | {"type": self._take_apart(field["type"], namespace)} for field in type["fields"]
            ]
        return name

    def _put_together(self, type: Type, written: set[str]) -> Type:
        if isinstance(type, list):
            return [self._put_together(branch, written) for branch in type]
        if isinstance(type, dict):
            key = CONTENTS.get(type["type"])
            return type | {key: self._put_together(type[key], written)} if key else type
        if type in PRIMITIVES or type in written:
            return type
        written.add(type)
        named = dict(self.named[type])
        if "fields" in named:
            named["fields"] = [
                field | {"type": self._put_together(field["type"], written)} for field in named["fields"]
            ]
        return named

    def _records_at(self, type: Type, steps: tuple[Step, ...]) -> Iterator[Type]:
        if isinstance(type, list):
            for branch in type:
                yield from self._records_at(branch, steps)
        elif isinstance(type, dict):
            if steps and type["type"] == ("array" if steps[0] is None else "map"):
                yield from self._records_at(type[CONTENTS[type["type"]]], steps[1:])
        elif type not in PRIMITIVES and (record := self.named[type])["type"] in RECORDS:
            if not steps:
                yield record
            for field in record["fields"] if steps else ():
                if field["name"] == steps[0]:
                    yield from self._records_at(field["type"], steps[1:])


def _add_siblings(record: Type, field: TextField) -> None:
    taken = [existing["name"] for existing in record["fields"]]
    if field.key not in taken:
        return
    texts: Type = ["null", "string"]
    for _ in range(field.depth):
        texts = ["null", _array(texts)]
    for name in field.siblings(taken):
        _put(record, _field(name, texts))


def _put(record: Type, field: dict[str, Any]) -> None:
    others = [other for other in record["fields"] if fold(other["name"]) != fold(field["name"])]
    record["fields"] = [*others, field]


def _full_name(name: str, namespace: str | None) -> str:
    return name if "." in name or not namespace else f"{namespace}.{name}"

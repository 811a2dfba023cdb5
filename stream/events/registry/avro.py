"""Reads and writes Avro so that every value which is not ours keeps its meaning and its union branch.

A round trip with the writer's own schema would not: a date past the year 9999 raises, and a `long` in
`["int", "long"]` comes back as an `int`. So the library is given a plainer schema of the same bytes.
"""

import io
import json
from itertools import count
from typing import Any

import fastavro
from confluent_kafka.schema_registry import Schema

from stream.events.fields import JsonObject
from stream.events.outcomes import Reason
from stream.events.registry.avro_schemas import CONTENTS, PRIMITIVES, RECORDS, AvroSchema, Type
from stream.events.registry.client import Registry
from stream.events.registry.layout import Extension, Unusable

# Records within records. The library's reader would follow a recursive schema until the process crashes.
DEEPEST_NESTING = 32


class AvroLayout:
    def __init__(self, schema: Schema, registry: Registry, extension: Extension | None) -> None:
        self._schema = AvroSchema(schema, registry)
        self._reading = self._writing = _Wire(self._schema).parsed
        self._fields = extension.fields if extension else ()
        if extension:
            self._schema.extend(extension)
            self._writing = _Wire(self._schema).parsed

    def read(self, payload: bytes) -> JsonObject:
        source = io.BytesIO(payload)
        tree = fastavro.schemaless_reader(source, self._reading, handle_unicode_errors="replace")
        if source.read(1):
            raise Unusable(Reason.UNDECODABLE, "the value goes on after the end of its schema")
        if not isinstance(tree, dict):
            raise Unusable(Reason.NOT_AN_OBJECT, "the value is no Avro record")
        return tree

    def write(self, tree: JsonObject) -> bytes:
        for field in self._fields:
            for holder, _ in field.holders(tree):
                # A record's field is then null all the same, and a map of strings could not hold one.
                if holder.get(field.target, "") is None:
                    del holder[field.target]
        written = io.BytesIO()
        fastavro.schemaless_writer(written, self._writing, tree)
        return written.getvalue()

    def output_schema(self) -> Schema:
        return Schema(json.dumps(self._schema.whole()), "AVRO")


class _Wire:
    """A schema with the same encoding, but no logical type, no recursion and no doubt about a branch."""

    def __init__(self, schema: AvroSchema) -> None:
        self._named = schema.named
        self._defined: set[str] = set()
        self._numbers = count()
        self.parsed = fastavro.parse_schema(self._plain(schema.root, 0))

    def _plain(self, type: Type, depth: int) -> Type:
        if isinstance(type, list):
            is_ambiguous = len(type) - type.count("null") > 1
            return [
                self._branch(branch, depth) if is_ambiguous else self._plain(branch, depth) for branch in type
            ]
        if isinstance(type, dict):
            key = CONTENTS.get(type["type"])
            if key == "items" and self._takes_no_bytes(type[key]):
                # A few bytes could then claim any number of items.
                raise Unusable(Reason.UNSUPPORTED_SCHEMA, "the schema has an array of items without content")
            return {"type": type["type"], key: self._plain(type[key], depth)} if key else type["type"]
        if type in PRIMITIVES:
            return type
        named = self._named[type]
        if named["type"] == "enum":
            return "int"
        if named["type"] == "fixed":
            return {"type": "fixed", "name": self._new_name(), "size": named["size"]}
        if depth == DEEPEST_NESTING:
            return {"type": "enum", "name": self._new_name(), "symbols": []}
        return self._record(type, depth)

    def _record(self, full_name: str, depth: int) -> Type:
        name = f"depth{depth}.{full_name}"
        if name in self._defined:
            return name
        self._defined.add(name)
        fields = [
            {"name": field["name"], "type": self._plain(field["type"], depth + 1)}
            for field in self._named[full_name]["fields"]
        ]
        # Takes no bytes, and tells this record from another in its union that has the same fields.
        mark = {"name": f"is {full_name}", "type": "null"}
        return {"type": "record", "name": name, "fields": [*fields, mark]}

    def _branch(self, type: Type, depth: int) -> Type:
        """A branch that holds no text is wrapped in a record of its own, which takes no bytes either."""
        plain = self._plain(type, depth)
        if plain in ("null", "string") or self._kind(type) in (*RECORDS, "array"):
            return plain
        content = {"name": f"as {type if isinstance(type, str) else type['type']}", "type": plain}
        return {"type": "record", "name": self._new_name(), "fields": [content]}

    def _kind(self, type: Type) -> Any:
        return type["type"] if isinstance(type, dict) else self._named.get(type, {"type": type})["type"]

    def _takes_no_bytes(self, type: Type) -> bool:
        if isinstance(type, list):
            return False
        named = self._named.get(type, {}) if isinstance(type, str) else {}
        if "fields" in named:
            return all(self._takes_no_bytes(field["type"]) for field in named["fields"])
        return self._kind(type) == "null" or named.get("size") == 0

    def _new_name(self) -> str:
        return f"unnamed.n{next(self._numbers)}"

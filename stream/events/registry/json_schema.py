"""JSON behind a schema id. The value is handled like any JSON event, and is not validated."""

import json
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from confluent_kafka.schema_registry import Schema

from stream.events import exact
from stream.events.fields import NORMALIZED_PREFIX, REPORT_KEY, JsonObject
from stream.events.outcomes import DeadLetter
from stream.events.paths import Step
from stream.events.registry.client import Registry
from stream.events.registry.layout import Extension, Unusable, cannot_extend

# The keywords by which an object may refuse a property that it does not list.
CLOSING_KEYWORDS = ("additionalProperties", "unevaluatedProperties")
# In words that every draft of JSON Schema has. `event.schema.json` is the full description.
REPORT = {
    "type": "object",
    "properties": {
        "changed": {"type": "boolean"},
        "defenses": {"type": "array", "items": {"type": "string"}},
        "model": {"type": "string"},
        "skipped": {"type": "string"},
        "edits": {"type": "array", "items": {"type": "object"}},
        "score": {"type": "number"},
        "revealed": {"type": "array", "items": {"type": "object"}},
    },
}


class JsonLayout:
    def __init__(self, schema: Schema, registry: Registry, extension: Extension | None) -> None:
        self._references = schema.references or []
        self._registry = registry
        self._root = json.loads(schema.schema_str or "")
        if extension:
            self._extend(extension)

    def read(self, payload: bytes) -> JsonObject:
        tree = exact.read(payload)
        if isinstance(tree, DeadLetter):
            raise Unusable(*tree)
        return tree

    def write(self, tree: JsonObject) -> bytes:
        return exact.write(tree)

    def output_schema(self) -> Schema:
        return Schema(json.dumps(self._root), "JSON", self._references)

    def _extend(self, extension: Extension) -> None:
        for field in extension.fields:
            for holder in list(self._objects_at(self._root, field.parents)):
                properties = holder.setdefault("properties", {})
                # What was typed, or moved aside, may be of any type.
                is_reading = field.target.startswith(NORMALIZED_PREFIX)
                sibling = {"type": ["array" if field.depth else "string", "null"]} if is_reading else {}
                properties |= dict.fromkeys(field.siblings(list(properties)), sibling)
        for holder in list(self._objects_at(self._root, ())):
            holder.setdefault("properties", {})[REPORT_KEY] = REPORT

    def _objects_at(self, schema: Any, steps: tuple[Step, ...]) -> Iterator[JsonObject]:
        for part in self._parts(schema, set()):
            if not steps:
                if any(keyword in part for keyword in ("properties", *CLOSING_KEYWORDS)):
                    yield part
            elif steps[0] is None:
                yield from self._objects_at(part.get("items"), steps[1:])
            else:
                child = part.get("properties", {}).get(steps[0], part.get("additionalProperties"))
                yield from self._objects_at(child, steps[1:])

    def _parts(self, schema: Any, seen: set[int]) -> Iterator[JsonObject]:
        """The schema and all that apply to the same value."""
        if not isinstance(schema, dict) or id(schema) in seen:
            return
        seen.add(id(schema))
        yield schema
        parts = [part for keyword in ("allOf", "anyOf", "oneOf") for part in schema.get(keyword, ())]
        for part in (*parts, schema.get("then"), schema.get("else"), self._follow(schema.get("$ref"))):
            yield from self._parts(part, seen)

    def _follow(self, pointer: str | None) -> Any:
        if pointer is None:
            return None
        if not pointer.startswith("#"):
            others = [self._registry.referenced(reference).schema_str or "" for reference in self._references]
            if any(keyword in other for other in others for keyword in CLOSING_KEYWORDS):
                raise cannot_extend("a text lies in a referenced schema that allows no other properties")
            return None
        target = self._root
        for step in unquote(pointer).split("/")[1:]:
            target = target[
                int(step) if isinstance(target, list) else step.replace("~1", "/").replace("~0", "~")
            ]
        return target

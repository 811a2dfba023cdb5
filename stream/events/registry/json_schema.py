"""JSON behind a schema id. The value is handled like any JSON event, and is not validated."""

from confluent_kafka.schema_registry import Schema

from stream.events import exact
from stream.events.fields import JsonObject
from stream.events.outcomes import DeadLetter
from stream.events.registry.client import Registry
from stream.events.registry.json_schemas import JsonSchema
from stream.events.registry.layout import Extension, Unusable


class JsonLayout:
    def __init__(self, schema: Schema, registry: Registry, extension: Extension | None) -> None:
        self._extended = JsonSchema(schema, registry, extension) if extension else None

    def read(self, payload: bytes) -> JsonObject:
        tree = exact.read(payload)
        if isinstance(tree, DeadLetter):
            raise Unusable(*tree)
        return tree

    def write(self, tree: JsonObject, payload: bytes) -> bytes:
        return exact.write(tree)

    def output_schema(self) -> Schema:
        assert self._extended
        return self._extended.for_registry()

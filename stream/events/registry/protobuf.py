"""Reads and writes Protobuf. The message itself is changed and written again, so unknown fields stay."""

from collections.abc import Sequence
from typing import Any

from confluent_kafka.schema_registry import Schema
from google.protobuf.message import Message
from google.protobuf.message_factory import GetMessageClass

from stream.events.fields import ORIGINAL_PREFIX, REPORT_KEY, JsonObject, TextField
from stream.events.registry.client import Registry
from stream.events.registry.layout import Extension
from stream.events.registry.protobuf_schemas import ProtobufSchema


class Mirror(dict[str, Any]):
    """A message or a map as a dict."""

    __slots__ = ("source",)
    source: Any

    def store(self, key: str) -> None:
        """Copies one entry to the source. A value that is no text is left as the source has it."""
        value, source = self.get(key), self.source
        is_text = isinstance(value, str) or (
            isinstance(value, list) and all(isinstance(v, str) for v in value)
        )
        if not isinstance(source, Message):
            if is_text:
                source[key] = value
            for removed in [name for name in source if self.get(str(name)) is None]:
                del source[removed]
        elif key in source.DESCRIPTOR.fields_by_name and (is_text or value is None):
            source.ClearField(key)
            if isinstance(value, list):
                getattr(source, key).extend(value)
            elif value is not None:
                setattr(source, key, value)


class ProtobufLayout:
    def __init__(
        self,
        schema: Schema,
        indexes: Sequence[int],
        registry: Registry,
        fields: Sequence[TextField],
        extension: Extension | None,
    ) -> None:
        self._schema = ProtobufSchema(schema, indexes, registry)
        self._fields = fields
        self._extension = extension

        if extension:
            self._schema.extend(extension)
        self._class = GetMessageClass(self._schema.descriptor())

    def read(self, payload: bytes) -> JsonObject:
        # Read with our fields in the schema, or what an author put under their numbers would stay unseen.
        return _mirror(self._class.FromString(payload))

    def write(self, tree: JsonObject) -> bytes:
        assert isinstance(tree, Mirror)
        for field in self._fields:
            for holder, _ in field.holders(tree):
                assert isinstance(holder, Mirror)
                holder.store(field.key)
                key = field.target
                while self._extension and key in holder:
                    holder.store(key)
                    key = ORIGINAL_PREFIX + key
        message: Message = tree.source
        if self._extension:
            report = getattr(message, REPORT_KEY)
            report.CopyFrom(type(report)(**tree[REPORT_KEY]))
        return message.SerializePartialToString()

    def output_schema(self) -> Schema:
        assert self._extension
        return self._schema.for_registry(self._extension.subject)


def _mirror(message: Message) -> Mirror:
    mirror = Mirror()
    mirror.source = message
    for field in message.DESCRIPTOR.fields:
        if not field.has_presence or message.HasField(field.name):
            mirror[field.name] = _value(field, getattr(message, field.name))
    return mirror


def _value(field: Any, value: Any) -> Any:
    if field.message_type is None:
        return list(value) if field.is_repeated else value
    if not field.is_repeated:
        return _mirror(value)
    if not field.message_type.GetOptions().map_entry:
        return [_mirror(item) for item in value]
    entries = Mirror(
        {str(key): _value(field.message_type.fields_by_name["value"], value[key]) for key in value}
    )
    entries.source = value
    return entries

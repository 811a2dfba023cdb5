"""Finds a value's schema by its framing, and frames the output in the same way."""

import io
from collections.abc import Sequence
from functools import lru_cache, partial
from typing import NamedTuple

from confluent_kafka.schema_registry.serde import SchemaId

from stream.events.codecs import AddedHeaders, Event, IncomingHeaders
from stream.events.fields import JsonObject, TextField
from stream.events.outcomes import DeadLetter, Reason, RegistryUnavailable
from stream.events.registry.avro import AvroLayout
from stream.events.registry.client import Registry
from stream.events.registry.json_schema import JsonLayout
from stream.events.registry.layout import Extension, Layout, Unusable
from stream.events.registry.protobuf import ProtobufLayout

ID_HEADER = "__value_schema_id"
# By its first byte, the length of a schema's id or GUID with that byte.
ID_LENGTHS = {b"\0": 5, b"\1": 17}
# Far more than one topic has at a time.
REMEMBERED_SCHEMAS = 256


class Frame(NamedTuple):
    """The bytes that name a schema, and for Protobuf a message in it."""

    prefix: bytes
    in_header: bool


class RegistryCodec:
    reads_headers = True

    def __init__(self, registry: Registry, fields: Sequence[TextField], topic: str, extends: bool) -> None:
        self.has_room = extends
        self._registry = registry
        self._fields = fields
        self._extension = Extension(fields, f"{topic}-value") if extends else None
        remembered = lru_cache(REMEMBERED_SCHEMAS)
        self._kind = remembered(self._find_kind)
        self._layout = remembered(self._make_layout)
        self._output_prefix = remembered(self._register)

    def read(self, value: bytes, headers: IncomingHeaders) -> Event | DeadLetter:
        try:
            frame, payload = self._unframe(value, headers)
            layout = self._layout(frame.prefix)
            if isinstance(layout, DeadLetter):
                return layout
            return Event(layout.read(payload), partial(self._write, frame, layout))
        except Unusable as error:
            return error.letter
        except RegistryUnavailable:
            raise
        except Exception as error:
            # The libraries raise all kinds, and their messages may quote the record.
            return DeadLetter(
                Reason.UNDECODABLE, f"the value does not fit its schema: {type(error).__name__}"
            )

    def _write(
        self, frame: Frame, layout: Layout, tree: JsonObject
    ) -> tuple[bytes, AddedHeaders] | DeadLetter:
        try:
            payload = layout.write(tree)
        except Exception as error:
            return DeadLetter(
                Reason.UNSUPPORTED_SCHEMA, f"the output does not fit the schema: {type(error).__name__}"
            )
        prefix = self._output_prefix(frame, layout) if self._extension else frame.prefix
        return (payload, [(ID_HEADER, prefix)]) if frame.in_header else (prefix + payload, [])

    def _unframe(self, value: bytes, headers: IncomingHeaders) -> tuple[Frame, bytes]:
        header = next((content for name, content in headers if name == ID_HEADER), None)
        framed = value if header is None else header
        length = ID_LENGTHS.get(framed[:1])
        if length is None or len(framed) < length:
            raise Unusable(Reason.NOT_FRAMED, "neither the value nor its headers start with a schema id")
        if self._kind(framed[:length]) == "PROTOBUF":
            length = SchemaId("PROTOBUF").from_bytes(io.BytesIO(framed)).tell()
        return Frame(framed[:length], header is not None), value[length:] if header is None else value

    def _find_kind(self, prefix: bytes) -> str:
        return self._registry.schema(_identifier(_parse(prefix))).schema_type or "AVRO"

    def _make_layout(self, prefix: bytes) -> Layout | DeadLetter:
        """A schema that cannot be used is remembered too, as each of its records would ask again."""
        identifier = _identifier(_parse(prefix))
        schema = self._registry.schema(identifier)
        try:
            if schema.schema_type == "PROTOBUF":
                indexes = _parse(prefix, "PROTOBUF").message_indexes or [0]
                return ProtobufLayout(schema, indexes, self._registry, self._fields, self._extension)
            kind = JsonLayout if schema.schema_type == "JSON" else AvroLayout
            return kind(schema, self._registry, self._extension)
        except Unusable as error:
            return error.letter
        except RegistryUnavailable:
            raise
        except Exception as error:
            return DeadLetter(
                Reason.UNSUPPORTED_SCHEMA, f"cannot read the schema {identifier}: {type(error).__name__}"
            )

    def _register(self, frame: Frame, layout: Layout) -> bytes:
        assert self._extension
        schema = layout.output_schema()
        registered = self._registry.register(self._extension.subject, schema)
        incoming = _parse(frame.prefix, schema.schema_type)
        outgoing = SchemaId(
            schema.schema_type, registered.schema_id, registered.guid, incoming.message_indexes
        )
        return outgoing.guid_to_bytes() if incoming.guid and outgoing.guid else outgoing.id_to_bytes()


def _parse(prefix: bytes, kind: str = "") -> SchemaId:
    schema_id = SchemaId(kind)
    schema_id.from_bytes(io.BytesIO(prefix))
    return schema_id


def _identifier(schema_id: SchemaId) -> int | str:
    return str(schema_id.guid) if schema_id.id is None else schema_id.id

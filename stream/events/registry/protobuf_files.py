"""A Protobuf schema's files, taken from the registry and given back in a form that its consumers can use."""

import base64
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

# Loads Google's and Confluent's well-known types, which a schema imports without a reference.
import confluent_kafka.schema_registry.protobuf  # noqa: F401
from confluent_kafka.schema_registry import Schema
from google.protobuf import descriptor_pool
from google.protobuf.descriptor_pb2 import DescriptorProto, FileDescriptorProto

from stream.events.outcomes import Reason
from stream.events.registry.client import Found, Registry, derive
from stream.events.registry.layout import Extension, Unusable
from stream.events.registry.protoc import Source, compile_source

ROOT_FILE = "default"
FILE_NAME = re.compile(r"[\w/]+\.proto\b")


class ProtobufFiles:
    def __init__(self, root: Found, registry: Registry) -> None:
        self._registry = registry
        # By name, each after the files that it imports.
        self.descriptors: dict[str, FileDescriptorProto] = {}
        # The files that are the registry's, and of those the ones that are handled as text.
        self.schemas: dict[str, Schema] = {}
        self.sources: dict[str, Source] = {}
        self.changed: set[str] = set()
        self._load(ROOT_FILE, root)

    def for_registry(self, extension: Extension, name: str = ROOT_FILE) -> Schema:
        """An import that gained a field is registered first, under a subject of our own."""
        references = []
        for reference in self.schemas[name].references or ():
            imported = reference.name or ""
            if self._differs(imported):
                schema = self.for_registry(extension, imported)
                reference = self._registry.register_import(imported, extension, schema)
            references.append(reference)
        file = self.descriptors[name]
        if name in self.sources:
            return derive(self.schemas[name], self.sources[name].text_of(file), references)
        return derive(self.schemas[name], base64.b64encode(file.SerializeToString()).decode(), references)

    def _differs(self, name: str) -> bool:
        return name in self.changed or any(map(self._differs, self.descriptors[name].dependency))

    def _load(self, name: str, found: Found) -> None:
        self.schemas[name] = found.schema
        for reference in found.schema.references or ():
            if reference.name and reference.name not in self.descriptors:
                self._load(reference.name, self._registry.referenced(reference))
        file = FileDescriptorProto.FromString(found.descriptor) if found.descriptor else None
        # A registry that keeps text spells out a descriptor's maps as messages, which protoc refuses.
        wants_text = found.is_text and (file is None or _has_map(file))
        if wants_text and (source := self._compile(found.schema.schema_str or "")):
            self.sources[name], file = source, source.descriptor()
        if file is None:
            raise Unusable(Reason.UNSUPPORTED_SCHEMA, "protoc refuses the schema, or one that it imports")
        file.name = name
        self._add(file)

    def _compile(self, text: str) -> Source | None:
        for name in FILE_NAME.findall(text):
            with suppress(KeyError):
                self._add_well_known(name)
        return compile_source(text, list(self.descriptors.values()))

    def _add(self, file: FileDescriptorProto) -> None:
        for name in file.dependency:
            self._add_well_known(name)
        self.descriptors[file.name] = file

    def _add_well_known(self, name: str) -> None:
        if name not in self.descriptors:
            well_known = descriptor_pool.Default().FindFileByName(name)
            self._add(FileDescriptorProto.FromString(well_known.serialized_pb))


def messages_in(scope: str, messages: Iterable[DescriptorProto]) -> Iterator[tuple[str, DescriptorProto]]:
    """At any depth, each with its full name."""
    for message in messages:
        name = f"{scope}.{message.name}".lstrip(".")
        yield name, message
        yield from messages_in(name, message.nested_type)


def _has_map(file: FileDescriptorProto) -> bool:
    return any(message.options.map_entry for _, message in messages_in("", file.message_type))

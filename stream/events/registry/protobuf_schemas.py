"""A Protobuf schema as its files' descriptors, and the fields that we add to them."""

import base64
from collections.abc import Iterable, Iterator, Sequence

# Loads Google's and Confluent's well-known types, which a schema imports without a reference.
import confluent_kafka.schema_registry.protobuf  # noqa: F401
from confluent_kafka.schema_registry import Schema, SchemaReference
from google.protobuf import descriptor_pool
from google.protobuf.descriptor import Descriptor
from google.protobuf.descriptor_pb2 import DescriptorProto, FileDescriptorProto
from google.protobuf.descriptor_pb2 import FieldDescriptorProto as Field

from stream.events.fields import NORMALIZED_PREFIX, REPORT_KEY, TextField
from stream.events.paths import Step
from stream.events.registry.client import Registry
from stream.events.registry.layout import Extension, cannot_extend

# Our numbers stay clear of those that the schema's next version will use, and are the same in every version:
# beside field 2, `normalized_` is 100002, `original_` 200002 and `original_original_` 300002.
SIBLING_STEP = 100_000
REPORT_NUMBER = 99_999
REPORT_TYPE = "AtnNormalization"
ROOT_FILE = "default"


class ProtobufSchema:
    def __init__(self, schema: Schema, indexes: Sequence[int], registry: Registry) -> None:
        self._registry = registry
        # By name, each after the files that it imports.
        self._files: dict[str, FileDescriptorProto] = {}
        self._references: dict[str, list[SchemaReference]] = {}
        self._changed: set[str] = set()
        self._load(ROOT_FILE, schema)
        names, candidates = [], self._files[ROOT_FILE].message_type
        for index in indexes:
            names.append(candidates[index].name)
            candidates = candidates[index].nested_type
        self._root_name = ".".join([self._files[ROOT_FILE].package, *names]).lstrip(".")

    def descriptor(self) -> Descriptor:
        pool = descriptor_pool.DescriptorPool()
        for file in self._files.values():
            pool.Add(file)
        root: Descriptor = pool.FindMessageTypeByName(self._root_name)
        return root

    def extend(self, extension: Extension) -> None:
        root = self.descriptor()
        for field in extension.fields:
            holder = _message_at(root, field.parents)
            source = holder.fields_by_name.get(field.key) if holder else None
            if holder and source and source.type == Field.TYPE_STRING:
                self._add_siblings(holder, field, source.number, source.is_repeated)
        if REPORT_KEY not in root.fields_by_name:
            message = self._editable(root)
            message.nested_type.append(_report_type(f".{root.full_name}.{REPORT_TYPE}"))
            message.field.append(_field(REPORT_KEY, REPORT_NUMBER, f".{root.full_name}.{REPORT_TYPE}"))
        elif getattr(root.fields_by_name[REPORT_KEY].message_type, "name", "") != REPORT_TYPE:
            raise cannot_extend(f"it has a field {REPORT_KEY} of its own")

    def for_registry(self, subject: str, name: str = ROOT_FILE) -> Schema:
        """An import that gained a field is registered first, under a subject of our own."""
        references = []
        for reference in self._references[name]:
            imported = reference.name or ""
            if self._differs(imported):
                schema = self.for_registry(subject, imported)
                reference = self._registry.register_import(imported, f"{subject}-{imported}", schema)
            references.append(reference)
        return Schema(
            base64.b64encode(self._files[name].SerializeToString()).decode(), "PROTOBUF", references
        )

    def _differs(self, name: str) -> bool:
        return name in self._changed or any(map(self._differs, self._files[name].dependency))

    def _load(self, name: str, schema: Schema) -> None:
        self._references[name] = schema.references or []
        for reference in self._references[name]:
            if reference.name and reference.name not in self._files:
                self._load(reference.name, self._registry.referenced(reference))
        file = FileDescriptorProto.FromString(base64.b64decode(schema.schema_str or ""))
        file.name = name
        self._add_file(file)

    def _add_file(self, file: FileDescriptorProto) -> None:
        for name in file.dependency:
            if name not in self._files:
                well_known = descriptor_pool.Default().FindFileByName(name)
                self._add_file(FileDescriptorProto.FromString(well_known.serialized_pb))
        self._files[file.name] = file

    def _add_siblings(self, holder: Descriptor, field: TextField, number: int, is_repeated: bool) -> None:
        message = self._editable(holder)
        taken = [existing.name for existing in message.field]
        first = 1 if field.target.startswith(NORMALIZED_PREFIX) else 2
        for rank, name in enumerate(field.siblings(taken), first):
            if name in taken:
                continue
            sibling = _field(name, rank * SIBLING_STEP + number, Field.TYPE_STRING, is_repeated)
            if not is_repeated and self._files[holder.file.name].syntax == "proto3":
                # `optional`, so that a reader can tell an absent text from an empty one.
                sibling.proto3_optional, sibling.oneof_index = True, len(message.oneof_decl)
                message.oneof_decl.add(name=f"_{name}")
            message.field.append(sibling)

    def _editable(self, descriptor: Descriptor) -> DescriptorProto:
        file = self._files[descriptor.file.name]
        if file.name not in self._references:
            raise cannot_extend(f"a text lies in the well-known type {descriptor.name}")
        self._changed.add(file.name)
        return dict(_messages(file.package, file.message_type))[descriptor.full_name]


def _messages(scope: str, messages: Iterable[DescriptorProto]) -> Iterator[tuple[str, DescriptorProto]]:
    for message in messages:
        name = f"{scope}.{message.name}".lstrip(".")
        yield name, message
        yield from _messages(name, message.nested_type)


def _message_at(message: Descriptor | None, steps: Iterable[Step]) -> Descriptor | None:
    for step in steps:
        if message and step is not None:
            field = message.fields_by_name.get("value" if message.GetOptions().map_entry else step)
            message = field.message_type if field else None
    # A map takes a sibling as one more entry.
    return None if message is None or message.GetOptions().map_entry else message


def _field(name: str, number: int, type: Field.Type.ValueType | str, is_repeated: bool = False) -> Field:
    label = Field.LABEL_REPEATED if is_repeated else Field.LABEL_OPTIONAL
    if isinstance(type, str):
        return Field(name=name, number=number, label=label, type=Field.TYPE_MESSAGE, type_name=type)
    return Field(name=name, number=number, label=label, type=type)


def _message(name: str, /, **types: Field.Type.ValueType | str) -> DescriptorProto:
    lists = ("defenses", "edits", "revealed")
    fields = [_field(key, number, types[key], key in lists) for number, key in enumerate(types, 1)]
    return DescriptorProto(name=name, field=fields)


def _report_type(full_name: str) -> DescriptorProto:
    text, position = Field.TYPE_STRING, Field.TYPE_INT32
    report = _message(
        REPORT_TYPE,
        changed=Field.TYPE_BOOL,
        defenses=text,
        model=text,
        skipped=text,
        edits=f"{full_name}.Edit",
        score=Field.TYPE_DOUBLE,
        revealed=f"{full_name}.Revealed",
    )
    edit = _message("Edit", field=text, start=position, end=position, replacement=text, defenses=text)
    revealed = _message("Revealed", term=text, category=text, field=text, start=position, end=position)
    report.nested_type.extend([edit, revealed])
    return report

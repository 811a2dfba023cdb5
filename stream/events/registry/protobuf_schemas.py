"""A Protobuf schema's message, and the fields that we add to it."""

from collections.abc import Iterable, Sequence
from typing import Any

from confluent_kafka.schema_registry import Schema
from google.protobuf import descriptor_pool
from google.protobuf.descriptor import Descriptor
from google.protobuf.descriptor_pb2 import DescriptorProto
from google.protobuf.descriptor_pb2 import FieldDescriptorProto as Field

from stream.events.fields import NORMALIZED_PREFIX, REPORT_KEY, TextField
from stream.events.paths import Step
from stream.events.registry.client import Found, Registry
from stream.events.registry.layout import Extension, cannot_extend
from stream.events.registry.protobuf_files import ROOT_FILE, ProtobufFiles, messages_in

# Our numbers stay clear of those that the schema's next version will use, and are the same in every version:
# beside field 2, `normalized_` is 100002, `original_` 200002 and `original_original_` 300002.
SIBLING_STEP = 100_000
REPORT_NUMBER = 99_999
REPORT_TYPE = "AtnNormalization"
MATCHES_NUMBER = 8

TEXT, POSITION, SHARE = Field.TYPE_STRING, Field.TYPE_INT32, Field.TYPE_DOUBLE


class ProtobufSchema:
    def __init__(self, found: Found, indexes: Sequence[int], registry: Registry) -> None:
        self._files = ProtobufFiles(found, registry)
        file = self._files.descriptors[ROOT_FILE]
        names, candidates = [], list(file.message_type)
        for index in indexes:
            names.append(candidates[index].name)
            # Indexes count the messages that the schema spells out, and a text does not spell out its maps.
            candidates = [
                nested
                for nested in candidates[index].nested_type
                if not (nested.options.map_entry and ROOT_FILE in self._files.sources)
            ]
        self._root_name = ".".join([file.package, *names]).lstrip(".")

    def descriptor(self) -> Descriptor:
        pool = descriptor_pool.DescriptorPool()
        for file in self._files.descriptors.values():
            pool.Add(file)
        root: Descriptor = pool.FindMessageTypeByName(self._root_name)
        return root

    def extend(self, extension: Extension) -> None:
        root = self.descriptor()
        for field in extension.fields:
            source = field_at(root, (*field.parents, field.key))
            is_text = source and (source.type == TEXT or is_wrapped_text(source))
            # A map takes a sibling as one more entry.
            if is_text and not is_map(source.containing_type):
                self._add_siblings(source, field)
        if REPORT_KEY not in root.fields_by_name:
            message = self._editable(root)
            message.nested_type.append(_report_type(f".{root.full_name}.{REPORT_TYPE}"))
            _add_field(message, _field(REPORT_KEY, REPORT_NUMBER, f".{root.full_name}.{REPORT_TYPE}"))
        elif getattr(root.fields_by_name[REPORT_KEY].message_type, "name", "") != REPORT_TYPE:
            raise cannot_extend(f"it has a field {REPORT_KEY} of its own")
        if extension.has_matches:
            self._add_matches(self.descriptor().fields_by_name[REPORT_KEY].message_type)

    def for_registry(self, extension: Extension) -> Schema:
        return self._files.for_registry(extension)

    def _add_siblings(self, source: Any, field: TextField) -> None:
        message = self._editable(source.containing_type)
        taken = [existing.name for existing in message.field]
        first = 1 if field.target.startswith(NORMALIZED_PREFIX) else 2
        for rank, name in enumerate(field.siblings(taken), first):
            if name in taken:
                continue
            sibling = _field(name, rank * SIBLING_STEP + source.number, TEXT, source.is_repeated)
            if not source.is_repeated and self._files.descriptors[source.file.name].syntax == "proto3":
                # `optional`, so that a reader can tell an absent text from an empty one.
                sibling.proto3_optional, sibling.oneof_index = True, len(message.oneof_decl)
                message.oneof_decl.add(name=f"_{name}")
            _add_field(message, sibling)

    def _add_matches(self, report: Any) -> None:
        if "matches" not in report.fields_by_name:
            message = self._editable(report)
            place = {"field": TEXT, "start": POSITION, "end": POSITION}
            message.nested_type.append(
                _message("Match", term=TEXT, category=TEXT, **place, how=TEXT, confidence=SHARE)
            )
            _add_field(message, _field("matches", MATCHES_NUMBER, f".{report.full_name}.Match", True))

    def _editable(self, descriptor: Descriptor) -> DescriptorProto:
        file = self._files.descriptors[descriptor.file.name]
        if file.name not in self._files.schemas:
            raise cannot_extend(f"a text lies in the well-known type {descriptor.name}")
        self._files.changed.add(file.name)
        return dict(messages_in(file.package, file.message_type))[descriptor.full_name]


def is_map(message: Descriptor | None) -> bool:
    return message is not None and message.GetOptions().map_entry


def is_wrapped_text(field: Any) -> bool:
    return field.message_type is not None and field.message_type.full_name == "google.protobuf.StringValue"


def field_at(root: Descriptor, steps: Iterable[Step]) -> Any:
    """The descriptor of the field at which a path ends, or None. For a key of a map, that of its values."""
    message: Descriptor | None = root
    field = None
    for step in steps:
        if step is not None:
            field = message.fields_by_name.get("value" if is_map(message) else step) if message else None
            message = field.message_type if field else None
    return field


def _add_field(message: DescriptorProto, field: Field) -> None:
    """Its name and number are taken out of what the message sets aside, or protoc would refuse it."""
    message.field.append(field)
    if field.name in message.reserved_name:
        message.reserved_name.remove(field.name)
    ranges: Any
    for ranges in (message.reserved_range, message.extension_range):
        for numbers in [each for each in ranges if each.start <= field.number < each.end]:
            for start, end in (numbers.start, field.number), (field.number + 1, numbers.end):
                if start < end:
                    ranges.add(start=start, end=end)
            ranges.remove(numbers)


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
    report = _message(
        REPORT_TYPE,
        changed=Field.TYPE_BOOL,
        defenses=TEXT,
        model=TEXT,
        skipped=TEXT,
        edits=f"{full_name}.Edit",
        score=SHARE,
        revealed=f"{full_name}.Revealed",
    )
    edit = _message("Edit", field=TEXT, start=POSITION, end=POSITION, replacement=TEXT, defenses=TEXT)
    revealed = _message("Revealed", term=TEXT, category=TEXT, field=TEXT, start=POSITION, end=POSITION)
    report.nested_type.extend([edit, revealed])
    return report

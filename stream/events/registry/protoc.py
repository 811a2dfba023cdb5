"""Protobuf schemas as text: compiles one, and writes into its source what its descriptor has gained.

The rest of the source stays as its author wrote it, with its comments and options.
"""

import os
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from itertools import accumulate
from typing import IO, Any

from google.protobuf.descriptor_pb2 import DescriptorProto, FileDescriptorProto, FileDescriptorSet
from google.protobuf.descriptor_pb2 import FieldDescriptorProto as Field

from stream.events.outcomes import RegistryUnavailable

# In a process of its own, because it prints its complaints, which quote the schema.
PROTOC = (sys.executable, "-P", "-c", "import sys, grpc_tools.protoc as p; sys.exit(p.main(sys.argv) and 3)")
# How it ends if the schema is at fault.
REFUSED = (3, -signal.SIGABRT, -signal.SIGSEGV)
PROTOC_SECONDS = 30
SOURCE_NAME = "atn-source.proto"
REMEMBERED_SOURCES = 256
# The statements of a message that set numbers or names aside.
SET_ASIDE = (
    DescriptorProto.EXTENSION_RANGE_FIELD_NUMBER,
    DescriptorProto.RESERVED_RANGE_FIELD_NUMBER,
    DescriptorProto.RESERVED_NAME_FIELD_NUMBER,
)

Path = tuple[int, ...]


class Source:
    def __init__(self, text: bytes, file: FileDescriptorProto) -> None:
        self._text = text
        self._file = file
        lines = [0, *accumulate(len(line) + 1 for line in text.split(b"\n"))]
        self._spans: dict[Path, list[tuple[int, int]]] = {}
        for location in file.source_code_info.location:
            # The line of the end is left out if it is that of the start.
            span = location.span
            end_line = span[2] if len(span) == 4 else span[0]
            place = lines[span[0]] + span[1], lines[end_line] + span[-1]
            self._spans.setdefault(tuple(location.path), []).append(place)
        file.ClearField("source_code_info")

    def descriptor(self) -> FileDescriptorProto:
        """A copy, to be changed and given to `text_of`."""
        return FileDescriptorProto.FromString(self._file.SerializeToString())

    def text_of(self, changed: FileDescriptorProto) -> str:
        path = (FileDescriptorProto.MESSAGE_TYPE_FIELD_NUMBER,)
        text = self._text
        for start, end, new in sorted(self._edits(self._file.message_type, changed.message_type, path))[::-1]:
            text = text[:start] + new.encode() + text[end:]
        return text.decode()

    def _edits(
        self, olds: Iterable[DescriptorProto], news: Iterable[DescriptorProto], parent: Path
    ) -> Iterator[tuple[int, int, str]]:
        for index, (old, new) in enumerate(zip(olds, news, strict=False)):
            path = (*parent, index)
            lines = [*self._additions(old, new)]
            if (set_aside := [*self._set_aside(new)]) != [*self._set_aside(old)]:
                lines += set_aside
                for kind in SET_ASIDE:
                    yield from ((*span, "") for span in self._spans.get((*path, kind), ()))
            if lines:
                brace = self._spans[path][0][1] - 1
                yield brace, brace, "\n" + "".join(f"  {line}\n" for line in lines)
            nested = (*path, DescriptorProto.NESTED_TYPE_FIELD_NUMBER)
            yield from self._edits(old.nested_type, new.nested_type, nested)

    def _additions(self, old: DescriptorProto, new: DescriptorProto) -> Iterator[str]:
        for field in new.field[len(old.field) :]:
            is_optional = field.proto3_optional or self._file.syntax in ("", "proto2")
            label = "repeated " if field.label == Field.LABEL_REPEATED else "optional " * is_optional
            type = field.type_name or Field.Type.Name(field.type).removeprefix("TYPE_").lower()
            yield f"{label}{type} {field.name} = {field.number};"
        for message in new.nested_type[len(old.nested_type) :]:
            yield f"message {message.name} {{"
            yield from (f"  {line}" for line in self._additions(DescriptorProto(), message))
            yield "}"

    def _set_aside(self, message: DescriptorProto) -> Iterator[str]:
        yield from (f"reserved {_spell_range(numbers)};" for numbers in message.reserved_range)
        yield from (f"extensions {_spell_range(numbers)};" for numbers in message.extension_range)
        quote = "" if self._file.syntax == "editions" else '"'
        yield from (f"reserved {quote}{name}{quote};" for name in message.reserved_name)


def compile_source(text: str, imports: Sequence[FileDescriptorProto]) -> Source | None:
    """None if protoc refuses it."""
    # protoc counts a tab as up to eight columns.
    return _compile(text.encode().expandtabs(), FileDescriptorSet(file=imports).SerializeToString())


@lru_cache(REMEMBERED_SOURCES)
def _compile(text: bytes, imports: bytes) -> Source | None:
    try:
        with _unnamed(text) as source, _unnamed(imports) as given, _unnamed(b"") as output:
            flags = [
                f"--proto_path={SOURCE_NAME}=/dev/fd/{source.fileno()}",
                f"--descriptor_set_in=/dev/fd/{given.fileno()}",
                f"--descriptor_set_out=/dev/fd/{output.fileno()}",
                "--include_source_info",
            ]
            files = [file.fileno() for file in (source, given, output)]
            run = subprocess.run(
                [*PROTOC, *flags, SOURCE_NAME], capture_output=True, pass_fds=files, timeout=PROTOC_SECONDS
            )
            output.seek(0)
            compiled = output.read()
    except (OSError, subprocess.TimeoutExpired) as error:
        raise RegistryUnavailable(
            f"cannot run protoc on the registry's schema: {type(error).__name__}"
        ) from None
    if run.returncode == 0:
        return Source(text, FileDescriptorSet.FromString(compiled).file[0])
    if run.returncode not in REFUSED:
        raise RegistryUnavailable("protoc does not run; install the extra schema-registry again")
    return None


@contextmanager
def _unnamed(content: bytes) -> Iterator[IO[bytes]]:
    """In memory where that is possible, since the container has no folder to write in."""
    in_memory = sys.platform == "linux"
    with os.fdopen(os.memfd_create("protoc"), "w+b") if in_memory else tempfile.TemporaryFile() as file:
        file.write(content)
        file.seek(0)
        yield file


def _spell_range(numbers: Any) -> str:
    return f"{numbers.start} to {numbers.end - 1}"

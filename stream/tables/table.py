"""What a kind of table must do."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from typing import IO, Any, NamedTuple, Protocol

from stream.errors import StreamError

# A call of the model has a fixed cost, which is negligible from about this size on.
CHUNK_ROWS = 4000

# Cells by the name of their column.
Columns = Mapping[str, list[Any]]


class TableError(StreamError):
    """A table cannot be read as it is."""


class Chunk(NamedTuple):
    # Where a person finds each row.
    numbers: Sequence[int]
    cells: Columns
    # What the table needs to write the rows again.
    source: Any
    # How much of the table's `size` has been read.
    done: int


class Writer(Protocol):
    def __call__(self, chunk: Chunk, written: Columns, /) -> None: ...


class Table(Protocol):
    names: list[str]
    size: int | None
    # What a chunk's numbers count.
    place: str

    def depth(self, name: str) -> int:
        """How many arrays lie around the texts of a column. Raises `TableError` if it holds none."""

    def chunks(self, names: Sequence[str]) -> Iterator[Chunk]: ...

    def writer(self, file: IO[bytes], sources: Mapping[str, str | None]) -> AbstractContextManager[Writer]:
        """`sources` has each column to write, and where its texts come from; None for the report."""


def column_key(name: str) -> str:
    return name.strip().casefold()

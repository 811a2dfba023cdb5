"""The kinds of file that hold posts, and the opening of those that are tables."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from enum import StrEnum
from pathlib import Path
from typing import IO, TYPE_CHECKING

from stream.errors import SettingsError

if TYPE_CHECKING:
    from stream.settings import HostSettings
    from stream.tables.table import Table


class Format(StrEnum):
    JSONL = "jsonl"
    CSV = "csv"
    TSV = "tsv"
    PARQUET = "parquet"


def format_of(path: Path | None) -> Format | None:
    return next((format for format in Format if path and path.suffix.lower() == f".{format}"), None)


def choose_format(path: Path | None, plain: bool, given: Format | None) -> Format:
    """Plain lines are turned into JSON Lines as they are read."""
    return Format.JSONL if plain else given or format_of(path) or Format.JSONL


@contextmanager
def open_table(
    source: IO[bytes], settings: "HostSettings", format: Format, explains: bool = False
) -> Iterator[tuple["Table", "HostSettings"]]:
    """The table, and the settings with each field spelled as its column is."""
    from stream.tables.columns import paths_of_columns

    with ExitStack() as stack:
        # Parquet is read from its end, and only the whole of a TSV file shows whether it has quoting.
        if format is not Format.CSV and not source.seekable():
            shutil.copyfileobj(source, copy := stack.enter_context(tempfile.TemporaryFile()))
            copy.seek(0)
            source = copy
        table = _table(source, settings, format, explains)
        yield table, settings.model_copy(update=paths_of_columns(settings, table))


def _table(source: IO[bytes], settings: "HostSettings", format: Format, explains: bool) -> "Table":
    from stream.commands.support.files import file_size
    from stream.events.model import Wanted
    from stream.tables.columns import wanted_names
    from stream.tables.delimited import DelimitedTable

    if format is not Format.PARQUET:
        delimiter = "\t" if format is Format.TSV else ","
        return DelimitedTable(source, file_size(source), wanted_names(settings), delimiter)
    try:
        from stream.tables.parquet import ParquetTable
    except ImportError:
        raise SettingsError(
            "Parquet needs the extra of that name; in the project's folder, run: pip install '.[parquet]'"
        ) from None
    edits = settings.include_edits or explains
    return ParquetTable(source, Wanted(edits, settings.include_signals, explains, settings.include_matches))

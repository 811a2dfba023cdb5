"""The work of `atn normalize`, on lines and on tables. Each function returns the exit status."""

from typing import IO

import orjson

from stream.commands.support.files import file_size, progress_bar, read_batches
from stream.commands.support.jobs import Recipe, in_order
from stream.commands.support.lines import LineReader
from stream.errors import SettingsError
from stream.events import Batch, Transformer
from stream.events.model import Wanted
from stream.tables.columns import Plan, paths_of_columns, wanted_names
from stream.tables.delimited import DelimitedTable
from stream.tables.table import Table
from stream.terminal import printable, without_controls


def normalize_lines(source: IO[bytes], sink: IO[bytes], recipe: Recipe, plain: bool, jobs: int) -> int:
    reader = LineReader(plain, [field.path for field in recipe.settings.fields])
    to_terminal = sink.isatty()
    # Output that scrolls by is its own sign of progress, and a bar would be drawn into it.
    batches = map(reader.events, read_batches(source, show_progress=not to_terminal))
    for numbers, batch in in_order(Transformer.__call__, batches, recipe, jobs):
        reader.report(numbers, batch)
        sink.write(_render(batch, plain and not recipe.explains, to_terminal))
        sink.flush()
    return reader.sum_up()


def normalize_table(source: IO[bytes], sink: IO[bytes], recipe: Recipe, kind: str, jobs: int) -> int:
    if kind == "parquet" and sink.isatty():
        raise SettingsError("Parquet is not for a terminal; give --output FILE.parquet")
    table = _open_table(source, recipe, kind)
    recipe = recipe.changed(**paths_of_columns(recipe.settings, table))
    plan = Plan.of(recipe.settings, table.names)
    reader = LineReader(False, recipe.settings.text_fields, table.place)
    chunks = ((chunk, chunk.cells) for chunk in table.chunks(plan.read))
    with (
        table.writer(sink, plan.written) as write,
        progress_bar("rows", table.size, not sink.isatty()) as show,
    ):
        for chunk, (written, batch) in in_order(plan.run, chunks, recipe, jobs):
            reader.report(chunk.numbers, batch)
            write(chunk, written)
            show(reader.good_lines, chunk.done)
    return reader.sum_up()


def _open_table(source: IO[bytes], recipe: Recipe, kind: str) -> Table:
    settings, explains = recipe
    if kind != "parquet":
        return DelimitedTable(
            source, file_size(source), wanted_names(settings), "\t" if kind == "tsv" else ","
        )
    try:
        from stream.tables.parquet import ParquetTable
    except ImportError:
        raise SettingsError(
            "Parquet needs the extra of that name; in the project's folder, run: pip install '.[parquet]'"
        ) from None
    return ParquetTable(
        source, Wanted(settings.include_edits or explains, settings.include_signals, explains)
    )


def _render(batch: Batch, plain: bool, to_terminal: bool) -> bytes:
    outputs = [
        output for index, output in enumerate(batch.outputs) if output and index not in batch.dead_letters
    ]
    if plain:
        outputs = [_plain_line(output, to_terminal) for output in outputs]
    written = b"\n".join([*outputs, b""])
    return without_controls(written) if to_terminal else written


def _plain_line(output: bytes, to_terminal: bool) -> bytes:
    # A decoded entity such as `&#10;` must not add a line.
    text: str = orjson.loads(output)["normalized_text"].replace("\n", " ").replace("\r", " ")
    return (printable(text) if to_terminal else text).encode()

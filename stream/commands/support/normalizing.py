"""The work of `atn normalize`, on lines and on tables. Each function returns what it reported to."""

from typing import IO

import orjson

from stream.commands.support.files import progress_bar, read_batches
from stream.commands.support.formats import Format, open_table
from stream.commands.support.jobs import Recipe, in_order
from stream.commands.support.lines import LineReader
from stream.errors import SettingsError
from stream.events import Batch, Transformer
from stream.tables.columns import Plan
from stream.terminal import complain, printable, without_controls


def normalize_lines(source: IO[bytes], sink: IO[bytes], recipe: Recipe, plain: bool, jobs: int) -> LineReader:
    reader = LineReader(plain, [field.path for field in recipe.settings.fields])
    to_terminal = sink.isatty()
    # Output that scrolls by is its own sign of progress, and a bar would be drawn into it.
    batches = map(reader.events, read_batches(source, show_progress=not to_terminal))
    for numbers, batch in in_order(Transformer.__call__, batches, recipe, jobs):
        reader.report(numbers, batch)
        sink.write(_render(batch, plain and not recipe.explains, to_terminal))
        sink.flush()
    return reader


def normalize_table(
    source: IO[bytes], sink: IO[bytes], recipe: Recipe, format: Format, jobs: int
) -> LineReader:
    if format is Format.PARQUET and sink.isatty():
        raise SettingsError("Parquet is not for a terminal; give --output FILE.parquet")
    with open_table(source, recipe.settings, format, recipe.explains) as (table, settings):
        plan = Plan(settings, table)
        for name, new_name in zip(table.names, plan.layout.names, strict=True):
            if new_name is None:
                complain(f"the column {name!r} is left out, as it could be taken for one that is written")
        reader = LineReader(False, settings.text_fields, table.place)
        chunks = ((chunk, chunk.cells) for chunk in table.chunks(plan.read))
        with (
            table.writer(sink, plan.layout) as write,
            progress_bar("rows", table.size, not sink.isatty()) as show,
        ):
            for chunk, (written, batch) in in_order(
                plan.run, chunks, recipe._replace(settings=settings), jobs
            ):
                reader.report(chunk.numbers, batch)
                write(chunk, written)
                show(reader.good_lines, chunk.done)
    return reader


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

"""`atn normalize`: what the worker does to a topic, done to a file."""

import sys
from pathlib import Path
from typing import Annotated

import orjson
import typer

from normalizer.catalog import DEFAULT_MAX_LENGTH
from stream.commands import options
from stream.commands.files import open_input, read_batches
from stream.commands.lines import LineReader
from stream.events import Batch, Transformer
from stream.terminal import printable, without_controls


def normalize(
    file: Annotated[
        Path | None, typer.Argument(metavar="FILE", help="JSON Lines. The default is standard input.")
    ] = None,
    plain: options.PlainOption = False,
    text_fields: options.TextFieldsOption = "text",
    edits: Annotated[
        bool, typer.Option("--edits", envvar="ATN_INCLUDE_EDITS", help="Add each edit, with its position.")
    ] = False,
    model: options.ModelOption = None,
    profile: options.ProfileOption = None,
    disable: options.DisableOption = None,
    enable: options.EnableOption = None,
    max_length: options.MaxLengthOption = DEFAULT_MAX_LENGTH,
) -> None:
    """Normalize a file of posts, in order, to standard output.

    A bad line is reported by its number and left out. The rest go on, and the exit status is 1.
    """
    reader = LineReader(plain, text_fields)
    to_terminal = sys.stdout.isatty()
    with open_input(file) as source:
        normalizer = options.load_normalizer(model, profile, disable, enable, max_length)
        transformer = Transformer(normalizer, reader.paths, include_edits=edits)
        # Output that scrolls by is its own sign of progress, and a bar would be drawn into it.
        for lines in read_batches(source, show_progress=not to_terminal):
            numbers, values = reader.events(lines)
            batch = transformer(values)
            reader.report(numbers, batch)
            sys.stdout.buffer.write(_render(batch, plain, to_terminal))
            sys.stdout.buffer.flush()
    raise typer.Exit(reader.sum_up())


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

"""`atn normalize`: what the worker does to a topic, done to a file."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from stream.commands.support import options
from stream.commands.support.files import open_input, open_output
from stream.commands.support.kafka_options import ConfigOption, MinConfidenceOption
from stream.errors import SettingsError


class Format(StrEnum):
    JSONL = "jsonl"
    CSV = "csv"
    TSV = "tsv"
    PARQUET = "parquet"


def normalize(
    file: Annotated[
        Path | None,
        typer.Argument(
            metavar="FILE",
            help="JSON Lines, or a .csv, .tsv or .parquet table. The default is standard input.",
        ),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="Written only if the run reaches its end."),
    ] = None,
    format: Annotated[Format | None, typer.Option(help="For a pipe, or a name that does not say.")] = None,
    plain: options.PlainOption = False,
    text_fields: options.TextFieldsOption = None,
    html_fields: options.HtmlFieldsOption = None,
    markdown_fields: options.MarkdownFieldsOption = None,
    output_mode: options.OutputModeOption = None,
    edits: options.EditsOption = None,
    explain: Annotated[
        bool, typer.Option("--explain", help="Add each edit with its confidence. The output is then JSON.")
    ] = False,
    signals: options.SignalsOption = None,
    jobs: Annotated[
        int,
        typer.Option("--jobs", "-j", min=0, max=256, metavar="N", help="Processes to use; 0 is one a core."),
    ] = 1,
    config: ConfigOption = None,
    model: options.ModelOption = None,
    profile: options.ProfileOption = None,
    disable: options.DisableOption = None,
    enable: options.EnableOption = None,
    max_length: options.OptionalMaxLengthOption = None,
    min_confidence: MinConfidenceOption = None,
) -> None:
    """Normalize a file of posts or a table, in order, to standard output.

    A bad line of JSON is reported by its number and left out. The rest go on, and the exit status is 1.
    """
    from stream.commands.support.jobs import Recipe
    from stream.commands.support.normalizing import normalize_lines, normalize_table

    settings = options.load_without_kafka(
        config,
        plain,
        text_fields=text_fields,
        html_fields=html_fields,
        markdown_fields=markdown_fields,
        output_mode=output_mode,
        include_edits=edits,
        include_signals=signals,
        model=model,
        profile=profile,
        disable=disable,
        enable=enable,
        max_length=max_length,
        min_confidence=min_confidence,
    )
    format = Format.JSONL if plain else format or _format_of(file) or Format.JSONL
    if not plain and _format_of(output) not in (None, format):
        raise SettingsError(f"--output: the output is {format}, like the input; name the file so")
    if file and output and file.exists() and output.is_file() and output.samefile(file):
        raise SettingsError("--output is the input file; give it another name")

    with open_input(file) as source, open_output(output) as sink:
        if format is Format.JSONL:
            status = normalize_lines(source, sink, Recipe(settings, explain), plain, jobs)
        else:
            status = normalize_table(source, sink, Recipe(settings, explain), format, jobs)
    raise typer.Exit(status)


def _format_of(path: Path | None) -> Format | None:
    return next((format for format in Format if path and path.suffix.lower() == f".{format}"), None)

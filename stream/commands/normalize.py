"""`atn normalize`: what the worker does to a topic, done to a file."""

from pathlib import Path
from typing import Annotated

import typer

from stream.commands.support import options
from stream.commands.support.files import is_standard, open_input, open_output
from stream.commands.support.formats import Format, choose_format, format_of
from stream.commands.support.kafka_options import ConfigOption, MinConfidenceOption
from stream.errors import SettingsError, StreamError
from stream.hosting.lists import list_files


def normalize(
    file: Annotated[
        Path | None,
        typer.Argument(metavar="FILE", help=f"{options.POSTS_HELP} The default is standard input."),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="FILE", help="Written only if the run reaches its end."),
    ] = None,
    format: options.FormatOption = None,
    plain: options.PlainOption = False,
    text_fields: options.TextFieldsOption = None,
    html_fields: options.HtmlFieldsOption = None,
    markdown_fields: options.MarkdownFieldsOption = None,
    name_fields: options.NameFieldsOption = None,
    output_mode: options.OutputModeOption = None,
    edits: options.EditsOption = None,
    explain: Annotated[
        bool, typer.Option("--explain", help="Add each edit with its confidence. The output is then JSON.")
    ] = False,
    signals: options.SignalsOption = None,
    matches: options.MatchesOption = None,
    jobs: Annotated[
        int,
        typer.Option("--jobs", "-j", min=0, max=256, metavar="N", help="Processes to use; 0 is one a core."),
    ] = 1,
    config: ConfigOption = None,
    model: options.ModelOption = None,
    lists: options.ListsOption = None,
    profile: options.ProfileOption = None,
    disable: options.DisableOption = None,
    enable: options.EnableOption = None,
    max_length: options.MaxLengthOption = None,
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
        name_fields=name_fields,
        output_mode=output_mode,
        include_edits=edits,
        include_signals=signals,
        include_matches=matches,
        model=model,
        lists=lists,
        profile=profile,
        disable=disable,
        enable=enable,
        max_length=max_length,
        min_confidence=min_confidence,
    )
    format = choose_format(file, plain, format)
    if not plain and format_of(output) not in (None, format):
        raise SettingsError(f"--output: the output is {format}, like the input; name the file so")
    target = None if output is None or is_standard(output) else output
    also_reads = [config, settings.model, *list_files(settings.lists)]

    with open_input(file) as source, open_output(target, source, also_reads) as sink:
        if format is Format.JSONL:
            reader = normalize_lines(source, sink, Recipe(settings, explain), plain, jobs)
        else:
            reader = normalize_table(source, sink, Recipe(settings, explain), format, jobs)
        status = reader.sum_up()
        # An empty input is no fault, until it would take the place of an earlier result.
        if target and not reader.has_succeeded and (status or (target.is_file() and target.stat().st_size)):
            raise StreamError(f"no post was normalized, so {target} is left as it was")
    raise typer.Exit(status)

"""Flags that several commands share. Each falls back on the variable that the worker reads."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from normalizer.catalog import PROFILES
from stream.commands.support.formats import Format
from stream.hosting import lists
from stream.hosting.loading import load_normalizer

if TYPE_CHECKING:
    from normalizer import Normalizer
    from stream.settings import HostSettings

ModelOption = Annotated[
    Path | None,
    typer.Option("--model", envvar="ATN_MODEL", metavar="FILE", help="A model file, if not the default one."),
]
ListsOption = Annotated[
    Path | None,
    typer.Option(
        "--lists", envvar="ATN_LISTS", metavar="FOLDER", help="Your word lists, applied on top of the model."
    ),
]
ProfileOption = Annotated[
    str | None,
    typer.Option(
        "--profile",
        envvar="ATN_PROFILE",
        metavar="NAME",
        help=f"The set of defenses: {' or '.join(PROFILES)}. The default is the model's own.",
    ),
]
DisableOption = Annotated[
    list[str] | None,
    typer.Option(
        "--disable", envvar="ATN_DISABLE", metavar="NAMES", help="Defenses to switch off, comma-separated."
    ),
]
EnableOption = Annotated[
    list[str] | None,
    typer.Option(
        "--enable", envvar="ATN_ENABLE", metavar="NAMES", help="Defenses to switch on, comma-separated."
    ),
]
MaxLengthOption = Annotated[
    int | None,
    typer.Option(
        "--max-length",
        envvar="ATN_MAX_LENGTH",
        min=1,
        metavar="N",
        help="Word repair stops after so many characters.",
    ),
]
TextFieldsOption = Annotated[
    str | None,
    typer.Option(
        "--text-fields",
        envvar="ATN_TEXT_FIELDS",
        metavar="PATHS",
        help="Where the texts are, comma-separated: text, post.title, tags[].",
    ),
]
HtmlFieldsOption = Annotated[
    str | None, typer.Option(metavar="PATHS", help="The texts that hold HTML, comma-separated.")
]
MarkdownFieldsOption = Annotated[
    str | None, typer.Option(metavar="PATHS", help="The texts that hold Markdown, comma-separated.")
]
NameFieldsOption = Annotated[
    str | None, typer.Option(metavar="PATHS", help="The texts that are user names, comma-separated.")
]
OutputModeOption = Annotated[
    str | None,
    typer.Option(
        metavar="MODE",
        help="add: the reading goes to normalized_text. replace: it goes to text, and what was typed to "
        "original_text.",
    ),
]
EditsOption = Annotated[
    bool | None, typer.Option("--edits", envvar="ATN_INCLUDE_EDITS", help="Add each edit, with its position.")
]
SignalsOption = Annotated[
    bool | None,
    typer.Option(
        "--signals", envvar="ATN_INCLUDE_SIGNALS", help="Add a score of disguise, and the terms revealed."
    ),
]
MatchesOption = Annotated[
    bool | None,
    typer.Option(
        "--matches", envvar="ATN_INCLUDE_MATCHES", help="Add every listed term: plain, repaired or suspected."
    ),
]
PlainOption = Annotated[bool, typer.Option("--plain", help="Each line is a post's text, not a JSON event.")]
_FORMAT_HELP = "For a pipe, or a name that does not say."
FormatOption = Annotated[Format | None, typer.Option("--format", "--input-format", help=_FORMAT_HELP)]
# For a command whose --format is that of its output.
InputFormatOption = Annotated[Format | None, typer.Option("--input-format", help=_FORMAT_HELP)]
SampleOption = Annotated[
    int, typer.Option("--sample", min=1, metavar="N", help="How many of each topic's newest records to read.")
]
DEFAULT_SAMPLE = 100_000
POSTS_HELP = "JSON Lines, or a .csv, .tsv or .parquet table."


def load_without_kafka(config: Path | None, plain: bool = False, **flags: Any) -> "HostSettings":
    """The worker's settings for events that come as JSON, whatever format its topics have."""
    from stream.settings import HostSettings, load

    settings = load(HostSettings, config, value_format="json", output_schema="extended", **flags)
    return _as_plain_lines(settings) if plain else settings


def _as_plain_lines(settings: "HostSettings") -> "HostSettings":
    """A line is the field `text`, which stays markup or a name if it is one."""
    kinds = ("html_fields", "markdown_fields", "name_fields")
    fields = {kind: ("text",) if "text" in getattr(settings, kind) else () for kind in kinds}
    return settings.model_copy(update=fields | {"text_fields": ("text",), "output_mode": "add"})


def load_model(settings: "HostSettings") -> "Normalizer":
    lists.check_folder(settings.lists)
    return lists.with_lists(load_normalizer(settings.model, *settings.model_options), settings.lists)

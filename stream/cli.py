"""The `atn` command."""

import io
import sys
from importlib import import_module
from typing import Annotated

import typer

from normalizer import NormalizerError
from stream.errors import StreamError
from stream.hosting.version import installed_version
from stream.terminal import complain

# Each is the function of that name in the module of that name, under its heading in the help.
COMMANDS = {
    "Try it": ("demo", "explain", "normalize"),
    "Run it on Kafka": ("worker", "check", "lag", "feed", "replay", "backfill"),
    "Run it without Kafka": ("serve",),
    "Improve the model": ("harm", "fit", "discover", "build", "diff", "evaluate"),
}

# A traceback with local variables would show posts and passwords.
app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)

for heading, names in COMMANDS.items():
    for name in names:
        app.command(rich_help_panel=heading)(getattr(import_module(f"stream.commands.{name}"), name))


def _show_version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"atn {installed_version()}")
        raise typer.Exit


@app.callback()
def atn(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit."),
    ] = False,
) -> None:
    """Turn disguised abuse back into the text a person would read, between two Kafka topics."""


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A legacy locale, or a redirect on Windows, cannot encode every character of a post.
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="atn")
    except (StreamError, NormalizerError, OSError) as error:
        complain(str(error))
        sys.exit(1)

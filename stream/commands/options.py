"""Flags that several commands share. Each falls back on the variable that the worker reads."""

from pathlib import Path
from typing import Annotated

import typer

from normalizer.catalog import PROFILES
from stream.hosting.loading import load_normalizer as load_normalizer
from stream.hosting.loading import model_path as model_path
from stream.hosting.loading import names as names

ModelOption = Annotated[
    Path | None,
    typer.Option("--model", envvar="ATN_MODEL", metavar="FILE", help="A model file, if not the default one."),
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
    int,
    typer.Option(
        "--max-length", envvar="ATN_MAX_LENGTH", min=1, metavar="N", help="Word repair skips longer texts."
    ),
]
TextFieldsOption = Annotated[
    str,
    typer.Option(
        "--text-fields",
        envvar="ATN_TEXT_FIELDS",
        metavar="PATHS",
        help="Dotted paths of the texts, comma-separated.",
    ),
]
PlainOption = Annotated[bool, typer.Option("--plain", help="Each line is a post's text, not a JSON event.")]

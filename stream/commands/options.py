"""Flags that several commands share. Each falls back on the variable that the worker reads."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from normalizer.catalog import DEFAULT_MAX_LENGTH, PROFILES, check_profile, mask_of
from stream.commands.terminal import stderr

if TYPE_CHECKING:
    from normalizer import Normalizer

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


def names(values: Iterable[str] | None) -> list[str]:
    """The names given by repeating a flag, by commas, or both."""
    return [name.strip() for value in values or () for name in value.split(",") if name.strip()]


def model_path(model: Path | None) -> Path:
    """The given file, or the default model, with a sign of life while that is being built."""
    if model is not None:
        return model
    from normalizer.cache import default_model

    with stderr.status("Preparing the default model. The first time takes about half a minute."):
        return default_model()


def load_normalizer(
    model: Path | None,
    profile: str | None = None,
    disable: Iterable[str] | None = None,
    enable: Iterable[str] | None = None,
    max_length: int = DEFAULT_MAX_LENGTH,
) -> "Normalizer":
    # A misspelled name is reported before the seconds that torch takes to import.
    mask_of([*names(disable), *names(enable)])
    if profile is not None:
        check_profile(profile)

    path = model_path(model)
    import torch

    from normalizer import Normalizer

    # The model's operations are too small to gain from more threads.
    torch.set_num_threads(1)
    return Normalizer.load(
        path, profile=profile, disable=names(disable), enable=names(enable), max_length=max_length
    )

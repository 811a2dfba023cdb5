"""Loads the model into a process that exists to run it."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from normalizer.catalog import DEFAULT_MAX_LENGTH, check_profile, mask_of
from stream.hosting import runtime
from stream.terminal import stderr

if TYPE_CHECKING:
    from normalizer import Normalizer


def names(values: Iterable[str] | None) -> list[str]:
    """The names given by repeating a flag, by commas, or both."""
    return [name.strip() for value in values or () for name in value.split(",") if name.strip()]


def model_path(model: Path | None) -> Path:
    """The given file, or the default model, with a sign of life while that is being built."""
    if model is not None:
        return model
    from normalizer.cache import default_model

    with stderr.status("Preparing the default model. The first time takes about a minute."):
        return default_model()


def load_normalizer(
    model: Path | None,
    profile: str | None = None,
    disable: Iterable[str] | None = None,
    enable: Iterable[str] | None = None,
    max_length: int = DEFAULT_MAX_LENGTH,
    min_confidence: float | None = None,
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
    runtime.tune_for_the_model()
    return Normalizer.load(
        path,
        profile=profile,
        disable=names(disable),
        enable=names(enable),
        max_length=max_length,
        min_confidence=min_confidence,
    )

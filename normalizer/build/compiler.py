"""Makes the module and scripts it. `builder` runs this as a program."""

import json
import sys
import warnings
from collections.abc import Sequence
from pathlib import Path

import torch

from normalizer import model_file
from normalizer.build.inlining import streamline
from normalizer.catalog import DEFAULT_PROFILE
from normalizer.pipeline import TextNormalizer
from normalizer.tables.characters import folding
from normalizer.tables.english import english
from normalizer.tables.materials import Materials
from normalizer.tables.parameters import shipped_parameters


def make_module(
    terms: Sequence[str] = (),
    kept: Sequence[str] = (),
    readings: Sequence[tuple[str, str]] = (),
    profile: str = DEFAULT_PROFILE,
) -> TextNormalizer:
    """The model before scripting. It runs as it is, under a debugger too."""
    vocabulary = english(terms, [word.translate(folding()) for word in kept])
    return TextNormalizer(Materials(vocabulary, shipped_parameters(), list(readings)), profile)


def compiled(module: TextNormalizer) -> torch.jit.ScriptModule:
    scripted: torch.jit.ScriptModule = torch.jit.script(module)
    streamline()
    return scripted


def main() -> None:
    request = json.load(sys.stdin)
    torch.set_num_threads(1)
    warnings.filterwarnings("ignore", message=model_file.DEPRECATION_WARNING)
    print(model_file.save(compiled(make_module(**request)), request["profile"], Path(sys.argv[1])))


if __name__ == "__main__":
    main()

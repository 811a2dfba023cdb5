"""Makes the module and scripts it. `builder` runs this as a program."""

import gc
import json
import sys
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path

import torch

from normalizer import model_file
from normalizer.build.inlining import streamline
from normalizer.build.word_lists import DEFAULT_CATEGORY
from normalizer.catalog import DEFAULT_PROFILE
from normalizer.languages import check_codes
from normalizer.pipeline import TextNormalizer
from normalizer.tables.materials import Materials, WordList
from normalizer.tables.parameters import load_parameters


def make_module(
    terms: Mapping[str, str] | Sequence[str] = (),
    kept: Sequence[str] = (),
    readings: Sequence[tuple[str, str]] = (),
    profile: str = DEFAULT_PROFILE,
    languages: Sequence[str] | None = None,
    parameters: str | None = None,
    aliases: Mapping[str, str] | None = None,
) -> TextNormalizer:
    """The model before scripting. It runs as it is, under a debugger too."""
    categories = dict(terms) if isinstance(terms, Mapping) else dict.fromkeys(terms, DEFAULT_CATEGORY)
    meanings = dict(aliases or {})
    # A coded word is disguised just as the word that it stands for.
    words = WordList(check_codes(languages), dict.fromkeys(meanings, DEFAULT_CATEGORY) | categories, kept)
    materials = Materials(words, load_parameters(parameters), list(readings), meanings, categories)
    return TextNormalizer(materials, profile)


def compiled(module: TextNormalizer) -> torch.jit.ScriptModule:
    scripted: torch.jit.ScriptModule = torch.jit.script(module)
    streamline()
    return scripted


def main() -> None:
    request = json.load(sys.stdin)
    torch.set_num_threads(1)
    # The word lists are millions of objects without cycles, which the collector would search again and again.
    gc.disable()
    warnings.filterwarnings("ignore", message=model_file.DEPRECATION_WARNING)
    print(model_file.save(compiled(make_module(**request)), request["profile"], Path(sys.argv[1])))


if __name__ == "__main__":
    main()

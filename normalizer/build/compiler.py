"""Makes the module and writes its file. `builder` runs this as a program."""

import _thread
import gc
import json
import os
import signal
import sys
import threading
from pathlib import Path

import torch

from normalizer import model_file, torchscript
from normalizer.build.inlining import streamline
from normalizer.build.parts import tables_of
from normalizer.build.sources import source_digest
from normalizer.errors import NormalizerError
from normalizer.feature_check import checked_module
from normalizer.model.tables import Tables
from normalizer.pipeline import TextNormalizer
from normalizer.placing import put_in_place
from normalizer.recipe import Recipe, id_of, id_with_lists
from normalizer.tables.parameters import load_parameters, parse_parameters


def _tables(recipe: Recipe) -> Tables:
    fitted = load_parameters() if recipe.parameters is None else parse_parameters(recipe.parameters)
    return tables_of(recipe.languages, fitted, recipe.lists)


def make_module(recipe: Recipe | None = None) -> TextNormalizer:
    """The model before scripting. It runs as it is, under a debugger too."""
    recipe = recipe or Recipe()
    return checked_module(_tables(recipe), recipe.profile)


def build(recipe: Recipe, output: Path, made_from: list[Path]) -> str:
    """Returns the model's id, which is the same for both kinds of file."""
    base_id = id_of(source_digest(), recipe.languages, recipe.parameters, recipe.profile)
    tables = _tables(recipe)
    module = checked_module(tables, recipe.profile)
    if output.suffix == model_file.DATA_SUFFIX:
        with put_in_place(output, made_from) as file:
            model_file.save_data(tables, base_id, recipe, file)
    else:
        scripted = torchscript.call("script", module)
        streamline()
        with put_in_place(output, made_from) as file:
            model_file.save_script(scripted, base_id, recipe, file)
    return id_with_lists(base_id, recipe.lists)


def _stop_with_parent() -> None:
    """The parent holds standard input open, so that it ends however the parent does."""
    os.read(sys.stdin.fileno(), 1)
    _thread.interrupt_main()


def main() -> None:
    recipe = Recipe.from_fields(json.loads(sys.stdin.readline()))
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=_stop_with_parent, daemon=True).start()
    torch.set_num_threads(1)
    # The word lists are millions of objects without cycles, which the collector would search again and again.
    gc.disable()
    output, *made_from = map(Path, sys.argv[1:])
    try:
        print(build(recipe, output, made_from), flush=True)
    except NormalizerError as error:
        sys.exit(str(error))
    # Freeing all that it made, object by object, would take seconds.
    os._exit(0)


if __name__ == "__main__":
    main()

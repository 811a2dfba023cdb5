"""Checks the inputs of a build, runs it, and puts the result in place."""

import json
import os
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Iterable
from itertools import takewhile
from pathlib import Path

from normalizer.build.word_lists import read_aliases, read_categories, read_kept, read_readings
from normalizer.catalog import DEFAULT_PROFILE, check_profile
from normalizer.errors import ModelError, WordListWarning
from normalizer.languages import check_codes, language
from normalizer.tables.parameters import load_parameters
from normalizer.tables.vocabulary import word_costs

PACKAGE_PARENT = Path(__file__).parents[2]
# About one word in 50,000.
COMMON_COST = 108
# A build takes about a minute; this only ends one that hangs.
TIMEOUT_SECONDS = 900


def build_model(
    output: Path | str,
    *,
    terms: Path | None = None,
    keep: Path | None = None,
    readings: Path | None = None,
    profile: str = DEFAULT_PROFILE,
    aliases: Path | None = None,
    languages: Iterable[str] | None = None,
    parameters: Path | None = None,
) -> str:
    """Writes a model file and returns its id. The same inputs give the same bytes.

    `output` is replaced in one step, so a worker that watches it never sees half a file.
    """
    output = Path(output)
    codes, categories, meanings = check_codes(languages), read_categories(terms), read_aliases(aliases)
    if parameters is not None:
        load_parameters(parameters)
    request = {
        "terms": categories,
        "aliases": meanings,
        "languages": codes,
        "parameters": parameters and str(parameters),
        "kept": read_kept(keep),
        "readings": read_readings(readings),
        "profile": check_profile(profile),
    }
    _warn_of_common_words([*categories, *meanings], codes)
    if output.is_dir():
        raise ModelError(f"cannot write {output}: it is a folder; name a file such as {output / 'model.pt'}")
    try:
        output.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".building-", dir=output.parent) as folder:
            draft = Path(folder) / output.name
            model_id = _compile(request, draft)
            draft.replace(output)
    except OSError as error:
        raise ModelError(f"cannot write {output}: {error.strerror}") from error
    return model_id


def _warn_of_common_words(listed: list[str], codes: list[str]) -> None:
    for code in codes if listed else ():
        own = language(code)
        common = dict(takewhile(lambda entry: entry[1] <= COMMON_COST, word_costs(code, "small")))
        for word in sorted(common.keys() & set(listed) - set(" ".join(own.terms.values()).split())):
            message = f"{word!r} is a common word in {own.name}, so honest posts will match it too"
            warnings.warn(message, WordListWarning, stacklevel=3)


def _compile(request: object, draft: Path) -> str:
    # In a process of its own: the caller does not keep the build's memory, and TorchScript's
    # output, which depends on hash order and on what was scripted before, is always the same.
    search_path = os.pathsep.join(filter(None, [str(PACKAGE_PARENT), os.environ.get("PYTHONPATH")]))
    done = subprocess.run(
        [sys.executable, "-P", "-m", "normalizer.build.compiler", str(draft)],
        input=json.dumps(request),
        env=os.environ | {"PYTHONHASHSEED": "0", "PYTHONPATH": search_path},
        capture_output=True,
        text=True,
        timeout=TIMEOUT_SECONDS,
        check=False,
    )
    if done.returncode:
        cause = done.stderr.strip().rpartition("\n")[2] or f"exit status {done.returncode}"
        raise ModelError(f"the model could not be built: {cause}")
    return done.stdout.strip()

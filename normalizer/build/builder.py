"""Checks the inputs of a build, runs it, and puts the result in place."""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from normalizer.build.word_lists import read_kept, read_readings, read_terms
from normalizer.catalog import DEFAULT_PROFILE, check_profile
from normalizer.errors import ModelError

PACKAGE_PARENT = Path(__file__).parents[2]
# A build takes well under a minute; this only ends one that hangs.
TIMEOUT_SECONDS = 900


def build_model(
    output: Path | str,
    *,
    terms: Path | None = None,
    keep: Path | None = None,
    readings: Path | None = None,
    profile: str = DEFAULT_PROFILE,
) -> str:
    """Writes a model file and returns its id. The same inputs give the same bytes.

    `output` is replaced in one step, so a worker that watches it never sees half a file.
    """
    output = Path(output)
    request = {
        "terms": read_terms(terms),
        "kept": read_kept(keep),
        "readings": read_readings(readings),
        "profile": check_profile(profile),
    }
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

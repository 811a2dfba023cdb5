"""The model file: a TorchScript archive with a `metadata.json` that gives its format version and id."""

import hashlib
import io
import json
import os
import warnings
import zipfile
from pathlib import Path
from typing import IO, Any, NamedTuple

import torch

from normalizer.errors import ModelError

FORMAT_VERSION = 1
METADATA = "archive/extra/metadata.json"
DEPRECATION_WARNING = r".*torch\.jit\..* is deprecated"
ID_DIGITS = 8


class Metadata(NamedTuple):
    format_version: int
    model_id: str
    profile: str


def save(module: torch.jit.ScriptModule, profile: str, path: Path) -> str:
    """Writes the file and returns its id, a digest of its code and tables."""
    buffer = io.BytesIO()
    torch.jit.save(module, buffer)
    with zipfile.ZipFile(buffer) as archive:
        # Debug records hold the paths of the machine that built the file.
        names = [
            name
            for name in sorted(archive.namelist())
            if not name.endswith((".debug_pkl", "serialization_id"))
        ]
        records = {name: archive.read(name) for name in names}
    digest = hashlib.sha256()
    for record in records.values():
        digest.update(record)
    metadata = Metadata(FORMAT_VERSION, digest.hexdigest()[:ID_DIGITS], profile)
    records[METADATA] = json.dumps(metadata._asdict()).encode()

    with path.open("wb") as file:
        with zipfile.ZipFile(file, "w") as archive:
            for name, record in records.items():
                archive.writestr(zipfile.ZipInfo(name), record)
        file.flush()
        os.fsync(file.fileno())
    return metadata.model_id


def load(path: Path) -> tuple[Any, Metadata]:
    try:
        # One open file for the check and the load, in case the path is replaced in between.
        with path.open("rb") as file, warnings.catch_warnings():
            metadata = _check(file, path)
            file.seek(0)
            warnings.filterwarnings("ignore", message=DEPRECATION_WARNING)
            return torch.jit.load(_stable_source(file), map_location="cpu"), metadata  # type: ignore[no-untyped-call]
    except FileNotFoundError:
        raise ModelError(
            f"there is no model file at {path}; make one with `atn build --output {path}`"
        ) from None
    except OSError as error:
        raise ModelError(f"cannot read the model file {path}: {error.strerror}") from error
    except RuntimeError as error:
        cause = str(error).strip().partition("\n")[0]
        raise ModelError(f"torch {torch.__version__} cannot load {path}: {cause}") from error


def _stable_source(file: IO[bytes]) -> IO[bytes] | str:
    """Given a file object, torch holds two more copies of it in memory; given a path, it streams."""
    alias = Path(f"/proc/self/fd/{file.fileno()}")
    return str(alias) if alias.exists() else file


def _check(file: IO[bytes], path: Path) -> Metadata:
    try:
        with zipfile.ZipFile(file) as archive:
            fields = json.loads(archive.read(METADATA))
            version = fields["format_version"]
            if version != FORMAT_VERSION:
                raise ModelError(
                    f"{path} has format version {version!r}, and this release reads version {FORMAT_VERSION}"
                )
            # torch does not verify checksums.
            if archive.testzip() is not None:
                raise ModelError(f"{path} is corrupt: a checksum does not match; copy or build it again")
            return Metadata(version, str(fields["model_id"]), str(fields["profile"]))
    except (zipfile.BadZipFile, KeyError, TypeError, ValueError, EOFError, NotImplementedError) as error:
        raise ModelError(f"{path} is corrupt or is not a model file made by `atn build`") from error

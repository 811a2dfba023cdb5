"""The two kinds of model file: a TorchScript archive, and tables alone as safetensors.

Each has metadata in JSON, with its format version, its id and what it was built from.
"""

import io
import json
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import IO, Any, NamedTuple

import safetensors
import safetensors.torch
import torch

from normalizer import torchscript
from normalizer.errors import ModelError
from normalizer.feature_check import checked_module
from normalizer.model.flat import checksum, flattened, unflattened
from normalizer.model.tables import Tables
from normalizer.recipe import Recipe, id_with_lists

FORMAT_VERSION = 1
# Tables mean what this release's code takes them for, so this rises whenever that changes.
DATA_FORMAT_VERSION = 1
DATA_SUFFIX = ".safetensors"
METADATA = "archive/extra/metadata.json"
ZIP_SIGNATURE = b"PK\x03\x04"


class Metadata(NamedTuple):
    model_id: str
    profile: str
    # Files of release 0.1.0 have neither.
    base_id: str | None = None  # the id that it would have without an operator's lists
    recipe: Recipe | None = None


def _fields(version: int, base_id: str, recipe: Recipe) -> dict[str, Any]:
    return {
        "format_version": version,
        "model_id": id_with_lists(base_id, recipe.lists),
        "profile": recipe.profile,
        "base_id": base_id,
        "recipe": asdict(recipe),
    }


def save_script(module: Any, base_id: str, recipe: Recipe, file: IO[bytes]) -> None:
    torchscript.call("save", module, buffer := io.BytesIO())
    with zipfile.ZipFile(buffer) as saved, zipfile.ZipFile(file, "w") as archive:
        for name in sorted(saved.namelist()):
            # Debug records hold the paths of the machine that built the file.
            if not name.endswith((".debug_pkl", "serialization_id")):
                archive.writestr(zipfile.ZipInfo(name), saved.read(name))
        archive.writestr(zipfile.ZipInfo(METADATA), json.dumps(_fields(FORMAT_VERSION, base_id, recipe)))


def save_data(tables: Tables, base_id: str, recipe: Recipe, file: IO[bytes]) -> None:
    values = dict(flattened(tables))
    # The format has no views.
    tensors = {name: value.contiguous().clone() for name, value in values.items() if torch.is_tensor(value)}
    fields = _fields(DATA_FORMAT_VERSION, base_id, recipe)
    fields["values"] = {name: value for name, value in values.items() if name not in tensors}
    fields["checksum"] = checksum(values)
    file.write(safetensors.torch.save(tensors, {"normalizer": json.dumps(fields)}))


def check(path: Path) -> Metadata:
    """Raises `ModelError` unless the file is whole."""
    with _opened(path) as file:
        return _check_script(file, path) if _is_script(file) else _read_data(file, path)[1]


def read_metadata(path: Path) -> Metadata:
    """Also of a file whose tables do not fit this release."""
    with _opened(path) as file:
        if _is_script(file):
            return _check_script(file, path)
        with _data(file, path) as (_, fields):
            return _metadata(fields)


def load(path: Path) -> tuple[Any, Metadata]:
    # One open file for the check and the load, in case the path is replaced in between.
    with _opened(path) as file:
        if not _is_script(file):
            tables, metadata = _read_data(file, path)
            return checked_module(tables, metadata.profile), metadata
        metadata = _check_script(file, path)
        file.seek(0)
        # Given a file object, torch holds two more copies of it in memory; given a path, it streams.
        return torchscript.call("load", _alias(file) or file, map_location="cpu"), metadata


@contextmanager
def _opened(path: Path) -> Iterator[IO[bytes]]:
    try:
        with path.open("rb") as file:
            yield file
    except FileNotFoundError:
        raise ModelError(
            f"there is no model file at {path}; make one with `atn build --output {path}`"
        ) from None
    except OSError as error:
        raise ModelError(f"cannot read the model file {path}: {error.strerror}") from error
    except (
        zipfile.BadZipFile,
        safetensors.SafetensorError,
        KeyError,
        TypeError,
        ValueError,
        EOFError,
        NotImplementedError,
    ) as error:
        raise ModelError(f"{path} is corrupt or is not a model file made by `atn build`") from error
    except RuntimeError as error:
        cause = str(error).strip().partition("\n")[0]
        raise ModelError(f"torch {torch.__version__} cannot load {path}: {cause}") from error


def _is_script(file: IO[bytes]) -> bool:
    return file.read(len(ZIP_SIGNATURE)) == ZIP_SIGNATURE


def _alias(file: IO[bytes]) -> str | None:
    alias = Path(f"/proc/self/fd/{file.fileno()}")
    return str(alias) if alias.exists() else None


def _metadata(fields: dict[str, Any]) -> Metadata:
    recipe = Recipe.from_fields(fields["recipe"]) if "recipe" in fields else None
    return Metadata(str(fields["model_id"]), str(fields["profile"]), fields.get("base_id"), recipe)


def _check_version(fields: dict[str, Any], version: int, path: Path) -> None:
    if (found := fields["format_version"]) != version:
        raise ModelError(f"{path} has format version {found!r}, and this release reads version {version}")


def _damaged(path: Path) -> ModelError:
    return ModelError(f"{path} is corrupt: a checksum does not match; copy or build it again")


def _check_script(file: IO[bytes], path: Path) -> Metadata:
    with zipfile.ZipFile(file) as archive:
        fields = json.loads(archive.read(METADATA))
        _check_version(fields, FORMAT_VERSION, path)
        # torch does not verify checksums.
        if archive.testzip() is not None:
            raise _damaged(path)
    return _metadata(fields)


@contextmanager
def _data(file: IO[bytes], path: Path) -> Iterator[tuple[Any, dict[str, Any]]]:
    with safetensors.safe_open(_alias(file) or path, "pt") as data:
        yield data, json.loads(data.metadata()["normalizer"])


def _read_data(file: IO[bytes], path: Path) -> tuple[Tables, Metadata]:
    with _data(file, path) as (data, fields):
        _check_version(fields, DATA_FORMAT_VERSION, path)
        # A copy, since a tensor is otherwise a view of the file, which may be overwritten.
        values = fields["values"] | {name: data.get_tensor(name).clone() for name in data.keys()}  # noqa: SIM118
    if checksum(values) != fields["checksum"]:
        raise _damaged(path)
    try:
        tables: Tables = unflattened(Tables, values)
        misfits = sorted(values.keys() - dict(flattened(tables)).keys())
    except KeyError as error:
        misfits = list(error.args)
    if misfits:
        raise ModelError(
            f"the table {misfits[0].lstrip('.')} of {path} does not fit this release; "
            f"build it again with `atn build --from {path} --output NEW{DATA_SUFFIX}`"
        )
    return tables, _metadata(fields)

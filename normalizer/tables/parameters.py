"""The file of parameters: the decoder's costs, the model of honest text and the judge's weights."""

import base64
import io
import json
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple, get_type_hints

import numpy as np
import torch
from numpy.typing import NDArray

from normalizer.errors import ModelError
from normalizer.model.parameters import Parameters
from normalizer.model.tables import Layers
from normalizer.placing import File, put_in_place

FORMAT_VERSION = 1
SHIPPED = Path(__file__).parent / "data" / "parameters.json"

Arrays = dict[str, NDArray[Any]]


class Fitted(NamedTuple):
    costs: Parameters
    honest: Arrays
    judge: Arrays


def costs_from(sections: dict[str, Any]) -> Parameters:
    return Parameters(**{name: kind(**sections[name]) for name, kind in get_type_hints(Parameters).items()})


def layers_of(arrays: Arrays) -> Layers:
    return Layers(
        *([torch.tensor(arrays[f"{name}_{layer}"]) for layer in range(3)] for name in Layers._fields)
    )


def load_parameters(path: Path | str | None = None) -> Fitted:
    path = Path(path or SHIPPED)
    return parse_parameters(_read(path), str(path))


def checked_content(path: Path) -> str:
    """The same however the file was saved."""
    parse_parameters(content := _read(path), str(path))
    return json.dumps(json.loads(content))


def _read(path: Path) -> bytes:
    try:
        return Path(path).read_bytes()
    except OSError as error:
        raise ModelError(f"cannot read {path}: {error.strerror}") from error


def parse_parameters(content: bytes | str, name: str = "the model's fit") -> Fitted:
    try:
        fields = json.loads(content)
        if fields["format_version"] != FORMAT_VERSION:
            raise ModelError(
                f"{name} has format version {fields['format_version']!r}, "
                f"and this release reads version {FORMAT_VERSION}"
            )
        return Fitted(costs_from(fields["costs"]), _unpacked(fields["honest"]), _unpacked(fields["judge"]))
    except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise ModelError(f"{name} is corrupt or is not a file of parameters made by `atn fit`") from error


def save_parameters(fitted: Fitted, path: Path, made_from: Iterable[File] = ()) -> None:
    fields = {
        "format_version": FORMAT_VERSION,
        "costs": {name: section._asdict() for name, section in fitted.costs._asdict().items()},
        "honest": _packed(fitted.honest),
        "judge": _packed(fitted.judge),
    }
    with put_in_place(path, made_from) as file:
        file.write(json.dumps(fields, indent=1).encode() + b"\n")


def _packed(arrays: Arrays) -> str:
    """An `.npz` archive without the time of day, so that the same fit gives the same file."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, array in sorted(arrays.items()):
            np.save(content := io.BytesIO(), array)
            archive.writestr(zipfile.ZipInfo(f"{name}.npy"), content.getvalue(), zipfile.ZIP_DEFLATED)
    return base64.b64encode(buffer.getvalue()).decode()


def _unpacked(text: str) -> Arrays:
    with np.load(io.BytesIO(base64.b64decode(text))) as archive:
        return dict(archive)

"""The file of parameters: the decoder's costs, the model of honest text and the judge's weights."""

import base64
import io
import json
import zipfile
from pathlib import Path
from typing import Any, NamedTuple, get_type_hints

import numpy as np
from numpy.typing import NDArray

from normalizer.errors import ModelError
from normalizer.model.parameters import Parameters

FORMAT_VERSION = 1
SHIPPED = Path(__file__).parent / "data" / "parameters.json"

Arrays = dict[str, NDArray[Any]]


class Fitted(NamedTuple):
    costs: Parameters
    honest: Arrays
    judge: Arrays


def costs_from(sections: dict[str, Any]) -> Parameters:
    return Parameters(**{name: kind(**sections[name]) for name, kind in get_type_hints(Parameters).items()})


def load_parameters(path: Path | str | None = None) -> Fitted:
    path = Path(path or SHIPPED)
    try:
        fields = json.loads(path.read_bytes())
        if fields["format_version"] != FORMAT_VERSION:
            raise ModelError(
                f"{path} has format version {fields['format_version']!r}, "
                f"and this release reads version {FORMAT_VERSION}"
            )
        return Fitted(costs_from(fields["costs"]), _unpacked(fields["honest"]), _unpacked(fields["judge"]))
    except OSError as error:
        raise ModelError(f"cannot read {path}: {error.strerror}") from error
    except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile) as error:
        raise ModelError(f"{path} is corrupt or is not a file of parameters made by `atn fit`") from error


def save_parameters(fitted: Fitted, path: Path) -> None:
    fields = {
        "format_version": FORMAT_VERSION,
        "costs": {name: section._asdict() for name, section in fitted.costs._asdict().items()},
        "honest": _packed(fitted.honest),
        "judge": _packed(fitted.judge),
    }
    draft = path.with_name(f".{path.name}.new")
    try:
        draft.write_text(json.dumps(fields, indent=1) + "\n")
        draft.replace(path)
    except OSError as error:
        raise ModelError(f"cannot write {path}: {error.strerror}") from error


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

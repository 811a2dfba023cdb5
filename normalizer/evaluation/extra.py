"""Imports the packages of the `evaluation` extra, and says how to get them when they are missing."""

import importlib
from importlib.util import find_spec
from types import ModuleType

from normalizer.evaluation.errors import MissingDependencyError

INSTALL_EXTRA = "run `make setup` or `pip install '.[evaluation]'` in a clone of the project"
INSTALL_LIBMAGIC = (
    "AugLy needs the system library libmagic, which is missing: "
    "`apt-get install libmagic1`, `dnf install file-libs` or `brew install libmagic`"
)


def _missing(package: str) -> MissingDependencyError:
    return MissingDependencyError(f"the `evaluation` extra is not installed (no {package}): {INSTALL_EXTRA}")


def require(package: str) -> None:
    """Checks for a package without the seconds that importing it takes."""
    if find_spec(package) is None:
        raise _missing(package)


def import_extra(module: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise _missing((error.name or module).partition(".")[0]) from error
    except ImportError as error:
        if "libmagic" in str(error):
            raise MissingDependencyError(INSTALL_LIBMAGIC) from error
        raise MissingDependencyError(f"cannot import {module} ({error}): {INSTALL_EXTRA}") from error

"""The default model, built on first use into the user's cache folder."""

import logging
from pathlib import Path

from filelock import FileLock

from normalizer import model_file, torchscript
from normalizer.build import build_model
from normalizer.build.sources import source_digest
from normalizer.digests import cache_folder
from normalizer.errors import ModelError
from normalizer.placing import OutputError

__all__ = ["cache_folder", "default_model"]

log = logging.getLogger(__name__)


def default_model() -> Path:
    suffix = ".pt" if torchscript.is_supported() else model_file.DATA_SUFFIX
    path = cache_folder() / f"model-{source_digest()}{suffix}"
    if _is_whole(path):
        return path
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        # Workers that start together wait for one build.
        with FileLock(path.with_suffix(".lock")):
            if not _is_whole(path):
                log.info("building the default model; this takes about a minute, once")
                build_model(path)
    except (OSError, OutputError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise ModelError(
            f"cannot build the default model in {path.parent}: {cause}; set XDG_CACHE_HOME or ATN_MODEL"
        ) from error
    return path


def _is_whole(path: Path) -> bool:
    try:
        model_file.check(path)
    except ModelError:
        return False
    return True

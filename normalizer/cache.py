"""The default model, built on first use into the user's cache folder."""

import hashlib
import logging
import os
from importlib.metadata import version
from pathlib import Path

from filelock import FileLock

from normalizer.build import build_model
from normalizer.errors import ModelError

# What decides a model's content.
SOURCES = (
    "catalog.py",
    "languages.py",
    "model_file.py",
    "pipeline.py",
    "build",
    "decoder",
    "defenses",
    "model",
    "paper",
    "tables",
    "triage",
)
PACKAGES = (
    "anyascii",
    "confusable-homoglyphs",
    "emoji",
    "pocketsphinx",
    "regex",
    "symspellpy",
    "torch",
    "wordfreq",
)

log = logging.getLogger(__name__)


def cache_folder() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "adversarial-text-normalizer"


def default_model() -> Path:
    path = cache_folder() / f"model-{_fingerprint()}.pt"
    if path.exists():
        return path
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        # Workers that start together wait for one build.
        with FileLock(path.with_suffix(".lock")):
            if not path.exists():
                log.info("building the default model; this takes about a minute, once")
                build_model(path)
    except OSError as error:
        raise ModelError(
            f"cannot build the default model in {path.parent}: {error.strerror}; "
            "set XDG_CACHE_HOME or ATN_MODEL"
        ) from error
    return path


def _fingerprint() -> str:
    digest = hashlib.sha256(" ".join(map(version, PACKAGES)).encode())
    for source in (Path(__file__).parent / name for name in SOURCES):
        for file in sorted([source, *source.rglob("*")]):
            if file.suffix in (".py", ".txt", ".json", ".toml", ".npz"):
                digest.update(file.read_bytes())
    return digest.hexdigest()[:16]

"""The version of this package."""

from importlib import metadata


def installed_version() -> str:
    return metadata.version("adversarial-text-normalizer")

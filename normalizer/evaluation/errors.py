"""Failures of an evaluation that the user can fix. Each message is one line that names the fix."""

from normalizer.errors import NormalizerError


class EvaluationError(NormalizerError):
    """The base of every error that an evaluation raises on purpose."""


class MissingDependencyError(EvaluationError):
    """The `evaluation` extra, or the system library that AugLy needs, is not installed."""


class DataError(EvaluationError):
    """The data file cannot be read, or its columns or labels do not fit."""


class ClassifierError(EvaluationError):
    """The classifier cannot be loaded, fails, or answers with something other than labels."""


def describe(error: Exception) -> str:
    """Another library's failure, on one line."""
    return f"{type(error).__name__}: {' '.join(str(error).split()):.300}"

"""Matches the labels of the data to those of the classifier."""

import re
import shlex
from collections.abc import Callable, Collection, Iterable, Mapping
from itertools import cycle

from normalizer.evaluation.errors import DataError

# Enough to recognize a wrong column by, without printing all of it.
NAMES_SHOWN = 12

# Spreadsheets and data frames turn the class 1 into 1.0 or 1,0.
_WHOLE_NUMBER = re.compile(r"(-?\d+)[.,]0+")
# What Transformers calls classes that were given no name.
_UNNAMED_CLASS = re.compile(r"label_(\d+)")


def label_of(value: object) -> str | None:
    """A cell or an answer as a label, or None if it cannot be one."""
    if not isinstance(value, str | int | float) or value != value:
        return None
    label = str(value).strip()
    return (match[1] if (match := _WHOLE_NUMBER.fullmatch(label)) else label) or None


def class_of(label: str) -> str:
    """One spelling for `Not hate`, `not_hate` and `NOTHATE`, and one for `1`, `true` and `LABEL_1`."""
    folded = label.casefold()
    if match := _UNNAMED_CLASS.fullmatch(folded):
        return match[1]
    return {"true": "1", "false": "0"}.get(folded) or re.sub(r"(?<=[^\W\d])[ _-]+", "", folded)


def parse_renames(pairs: Iterable[str]) -> dict[str, str]:
    """From `DATA=MODEL` pairs, the classifier's label for each class of the data."""
    renames = {}
    for pair in pairs:
        source, _, target = pair.partition("=")
        data_label, model_label = label_of(source), label_of(target)
        if data_label is None or model_label is None:
            raise DataError(f"{pair!r} is not DATA=MODEL, as in --labels hateful=hate,non-hateful=nothate")
        renames[class_of(data_label)] = model_label
    return renames


def expected_class(label: str, renames: Mapping[str, str]) -> str:
    """The class that the classifier should answer for a row with this label."""
    return class_of(renames.get(class_of(label), label))


def check_declared(data: Collection[str], model: Collection[str], renames: Mapping[str, str]) -> None:
    """Every label of the data must be one that the classifier has.

    Numbers are not taken for positions among named classes: data sets and models order them differently.
    """
    classes = {class_of(label) for label in model}
    if unmatched := [label for label in data if expected_class(label, renames) not in classes]:
        raise _mismatch(unmatched, data, model, renames)


def check_answered(
    data: Collection[str], answers: Collection[str], renames: Mapping[str, str], notify: Callable[[str], None]
) -> None:
    """The same for a function, which declares nothing and need not answer every class.

    A label that is never answered, beside an answer that is no label, is one class under two names.
    """
    expected = {expected_class(label, renames) for label in data}
    answered = {class_of(label) for label in answers}
    unanswered = [label for label in data if expected_class(label, renames) not in answered]
    unexplained = [label for label in unanswered if class_of(label) not in renames]
    if answered - expected and (unexplained or not answered & expected):
        raise _mismatch(unexplained or unanswered, data, answers, renames)
    if unanswered:
        notify(f"the classifier never answers {listed(unanswered)} on clean text; check the labels")


def _mismatch(
    unmatched: list[str], data: Collection[str], model: Collection[str], renames: Mapping[str, str]
) -> DataError:
    problem = f"the data's labels ({listed(data)}) do not match the classifier's ({listed(model)})"
    if len(unmatched) > NAMES_SHOWN:
        return DataError(f"{problem}; check --label-column, or map them with --labels DATA=MODEL,...")
    taken = {expected_class(label, renames) for label in data}
    free = sorted(label for label in model if class_of(label) not in taken) or sorted(model)
    example = ",".join(f"{label}={other}" for label, other in zip(sorted(unmatched), cycle(free)))
    return DataError(f"{problem}; say which is which, in the form --labels {shlex.quote(example)}")


def listed(labels: Collection[str]) -> str:
    shown = ", ".join(f"{label!r:.40}" for label in sorted(labels)[:NAMES_SHOWN])
    return shown + (", ..." if len(labels) > NAMES_SHOWN else "")

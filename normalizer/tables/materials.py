"""What the parts of a model are built from."""

from dataclasses import dataclass

from normalizer.model.parameters import Parameters
from normalizer.tables.vocabulary import Vocabulary


@dataclass(frozen=True)
class Materials:
    vocabulary: Vocabulary
    parameters: Parameters
    readings: list[tuple[str, str]]  # the operator's: a form, and its letter

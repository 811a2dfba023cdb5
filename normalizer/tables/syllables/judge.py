"""The stage's fitted judge."""

import numpy as np

from normalizer.languages import SYLLABLE_FOLDER
from normalizer.model.tables import Judgement
from normalizer.tables.parameters import layers_of

FILE_NAME = "judge.npz"


def shipped_judge() -> Judgement:
    with np.load(SYLLABLE_FOLDER / FILE_NAME) as file:
        return Judgement(" ".join(file["features"]), layers_of(dict(file)))

"""Calibration moves confidences that are wrong, and leaves those that are right."""

import pytest
import torch

from normalizer.build.tables.parameters import load_parameters
from normalizer.training.calibration import calibrate
from normalizer.training.judging import Trainee, TrainingSet


@pytest.mark.parametrize("overconfidence", [1, 2])
def test_calibration_makes_confidences_chances(overconfidence):
    generator = torch.Generator().manual_seed(0)
    trainee = Trainee.from_arrays(load_parameters().judge.arrays)
    features = torch.randint(0, 4, [20_000, len(trainee.means)], generator=generator)
    ones = torch.ones(len(features))
    traffic = TrainingSet(features, ones > 0, ones, ones)
    trainee.layers[-1].bias.data -= trainee.logits(traffic).median()
    chances = (trainee.logits(traffic) / overconfidence).sigmoid()
    calibrate(trainee, traffic._replace(is_right=torch.bernoulli(chances, generator=generator)))
    assert (trainee.logits(traffic).sigmoid() - chances).abs().max() < 0.03

"""The steps of a fit move a number that is wrong, and leave one that is right."""

from random import Random

import pytest
import torch

from normalizer.build.parts import word_list
from normalizer.fitting.calibration import calibrate
from normalizer.fitting.costs import fit_costs
from normalizer.fitting.examples import Example
from normalizer.fitting.judging import Trainee, TrainingSet
from normalizer.fitting.sentences import sentence
from normalizer.fitting.workbench import Workbench
from normalizer.languages import known_codes
from normalizer.tables.parameters import load_parameters

LEET = str.maketrans("aeio", "4310")


def test_cost_that_spoils_readings_comes_down_and_one_that_plays_no_part_stays():
    rng, shipped = Random(0), load_parameters()
    too_dear = shipped.costs._replace(leetspeak=shipped.costs.leetspeak._replace(usual_form=90))
    bench = Workbench(word_list(known_codes()), shipped._replace(costs=too_dear))
    posts = [sentence("en", rng) for _ in range(120)]
    examples = [Example(post.translate(LEET), post, is_dense=True) for post in posts]
    fitted = fit_costs(bench, [("leetspeak", "usual_form"), ("codes", "tag_character")], examples)
    assert fitted.leetspeak.usual_form < 55
    assert fitted._replace(leetspeak=too_dear.leetspeak) == too_dear


@pytest.mark.parametrize("overconfidence", [1, 2])
def test_calibration_makes_confidences_chances(overconfidence):
    generator = torch.Generator().manual_seed(0)
    trainee = Trainee.from_arrays(load_parameters().judge.arrays)
    features = torch.randint(0, 4, [20_000, len(trainee.means)], generator=generator)
    inputs = trainee.inputs(features)
    with torch.no_grad():
        trainee.layers[-1].bias -= trainee(inputs).median()
        true_logits = trainee(inputs) / overconfidence
    is_right = torch.bernoulli(true_logits.sigmoid(), generator=generator)
    calibrate(trainee, TrainingSet(features, is_right, torch.ones(len(features))))
    assert (trainee(inputs).sigmoid() - true_logits.sigmoid()).abs().max() < 0.03

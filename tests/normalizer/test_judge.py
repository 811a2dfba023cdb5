import pytest
import torch

from benchmarks import traffic
from normalizer import Normalizer, OptionError
from normalizer.decoder.judge import Network
from normalizer.fitting.judging import Trainee
from normalizer.tables.parameters import layers_of, load_parameters


def test_higher_threshold_only_drops_repairs():
    texts, counts = traffic.texts(600, attacked_share=0.5), []
    for threshold in (0, 0.5, 0.9, 0.99):
        results = Normalizer.load(min_confidence=threshold)(texts)
        assert min(confidence for result in results for confidence in result.confidences) >= threshold
        counts.append(sum(len(result.edits) for result in results))
    assert counts == sorted(set(counts), reverse=True)


def test_only_rules_are_certain(standard):
    assert Normalizer.load(min_confidence=1)(["𝐬𝐨 5tup1d"])[0].text == "so 5tup1d"
    font, leet = standard(["𝐬𝐨 5tup1d"])[0].confidences
    assert font == 1 > leet > 0.9


@pytest.mark.parametrize("threshold", [-0.1, 1.5, float("nan")])
def test_threshold_out_of_range_is_refused(threshold):
    with pytest.raises(OptionError, match="from 0 to 1"):
        Normalizer.load(min_confidence=threshold)


def test_whole_number_network_agrees_with_the_one_that_was_trained():
    arrays = load_parameters().judge
    trainee = Trainee.from_arrays(arrays)
    features = torch.randint(0, 4, [500, len(trainee.means)], generator=torch.Generator().manual_seed(0))
    chances = trainee(trainee.inputs(features)).sigmoid()
    assert (Network(layers_of(arrays))(features) / 1000 - chances).abs().max() < 0.03

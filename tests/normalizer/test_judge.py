import pytest
import torch

from benchmarks import traffic
from normalizer import ModelError, Normalizer, OptionError
from normalizer.build.model_file import assembled
from normalizer.build.parts import tables_of
from normalizer.build.recipe import Recipe
from normalizer.build.tables.parameters import judgement_of, load_parameters
from normalizer.data.language_files import known_codes
from normalizer.model.decoder.columns import Columns
from normalizer.model.decoder.judge import Network
from normalizer.training.examples import TrainingPost
from normalizer.training.grading import WEIGHTS, Grade, grade
from normalizer.training.judging import Trainee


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
    judge = load_parameters().judge
    trainee = Trainee.from_arrays(judge.arrays)
    features = torch.randint(0, 4, [500, len(trainee.means)], generator=torch.Generator().manual_seed(0))
    companies = torch.arange(500).double().sqrt().long()
    chances = trainee(trainee.inputs(features), companies).sigmoid()
    (columns := Columns()).add_block("", " ".join(judge.features), features.t())
    assert (Network(judgement_of(judge))(columns, companies) / 1000 - chances).abs().max() < 0.03


def test_confidence_depends_on_the_other_repairs_of_its_passage_and_on_no_others():
    judge, generator = load_parameters().judge, torch.Generator().manual_seed(0)
    features = torch.randint(0, 4, [len(judge.features), 300], generator=generator)
    companies = torch.randint(0, 40, [300], generator=generator)

    def confidences(rows):
        (columns := Columns()).add_block("", " ".join(judge.features), features[:, rows])
        return Network(judgement_of(judge))(columns, companies[rows]).tolist()

    together = torch.tensor(confidences(torch.arange(300)))
    for company in companies.unique():
        rows = (companies == company).nonzero().view(-1).flip(0)
        assert confidences(rows) == together[rows].tolist()
    assert [confidences([row])[0] for row in range(300)] != together.tolist()


def test_possessive_is_not_graded_as_its_plural():
    post = TrainingPost("the 1d10t's car", "the idiot's car")
    grades = [grade(post, "1d10t's", read, True, {"idiot", "idiots"}) for read in ("idiot’s", "idiots")]
    assert grades == [Grade.RIGHT_TERM, Grade.MISREAD_AS_TERM]


def test_invented_term_weighs_more_in_the_fit_than_any_other_wrong_change_to_that_post():
    def weight(typed, read):
        post = TrainingPost(f"ask {typed} now", f"ask {typed} now", is_real=True)
        return WEIGHTS[grade(post, typed, read, read == "idiot", {"idiot"})]

    assert weight("idoit", "idiot") > 10 * weight("poeple", "people") > 0


def test_weights_for_other_features_are_refused():
    fitted = load_parameters()
    renamed = fitted.judge._replace(features=["moon_phase", *fitted.judge.features[1:]])
    with pytest.raises(ModelError, match=r"a judge was fitted on other features .* fit again"):
        assembled(tables_of(known_codes(), fitted._replace(judge=renamed)), Recipe())

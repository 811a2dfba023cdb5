import sys

import pytest

from normalizer.evaluation.classifiers import load_classifier
from normalizer.evaluation.errors import ClassifierError
from tests.support.evaluation import require_extra, save_tiny_transformer


@pytest.fixture(autouse=True)
def scratch_folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))


def function_returning(folder, expression):
    (folder / "model.py").write_text(f"import numpy\ndef predict(texts): return {expression}")
    return load_classifier("model.py:predict")


@pytest.mark.parametrize(
    "expression",
    ["[1, 0]", "numpy.array([1.0, 0.0])", "(str(n) for n in (1, 0))", "[{'label': 1}, {'label': 0}]"],
)
def test_a_function_may_answer_in_the_usual_shapes(tmp_path, expression):
    assert function_returning(tmp_path, expression)(["a", "b"]) == ["1", "0"]


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("[0.9, 0.1]", "threshold"),
        ("numpy.eye(2)", "argmax"),
        ("'ok'", "1 answers for 2 inputs"),
        ("texts.lower()", "AttributeError.*must take a list"),
    ],
)
def test_other_answers_get_their_fix(tmp_path, expression, message):
    with pytest.raises(ClassifierError, match=message):
        function_returning(tmp_path, expression)(["a", "b"])


def test_what_a_function_prints_stays_out_of_the_report(tmp_path, capsys):
    function_returning(tmp_path, "print('thinking') or texts")(["a"])
    assert capsys.readouterr() == ("", "thinking\n")


def test_an_edited_function_is_another_classifier(tmp_path):
    assert function_returning(tmp_path, "[1]").fingerprint == function_returning(tmp_path, "[1]").fingerprint
    assert function_returning(tmp_path, "[1]").fingerprint != function_returning(tmp_path, "[0]").fingerprint


def test_a_method_in_a_module_of_the_current_folder_is_found(tmp_path):
    (tmp_path / "house_rules.py").write_text("class Rules:\n    predict = staticmethod(sorted)")
    assert load_classifier("house_rules:Rules.predict")(["b", "a"]) == ["a", "b"]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("absent.py:predict", "No such file"),
        ("absent:predict", "No module named 'absent'"),
        ("json:absent", "no attribute 'absent'"),
        ("math:pi", "not a function"),
        ("model.py", "model.py:predict"),
        ("./absent", "no folder"),
    ],
)
def test_a_name_that_leads_nowhere_is_explained(name, message):
    with pytest.raises(ClassifierError, match=message):
        load_classifier(name)


def test_a_transformer_answers_in_order_across_batches(tmp_path):
    classifier = load_classifier(save_tiny_transformer(tmp_path))
    texts = [f"{word} {'you ' * (row % 50)}" for row in range(60) for word in ("idiot", "artist")]
    assert classifier.labels == ("fine", "abuse")
    assert classifier(texts) == ["abuse", "fine"] * 60
    assert classifier([("you", "idiot"), ("idiot", "you"), ("you", "are")]) == ["abuse", "abuse", "fine"]


def test_a_folder_that_is_saved_again_is_another_classifier(tmp_path):
    before = load_classifier(save_tiny_transformer(tmp_path)).fingerprint
    (tmp_path / "report.json").write_text("{}")
    assert load_classifier(str(tmp_path)).fingerprint == before
    assert load_classifier(save_tiny_transformer(tmp_path, ("ok", "toxic"))).fingerprint != before


def test_a_model_without_a_trained_head_is_refused(tmp_path):
    folder = save_tiny_transformer(tmp_path)
    require_extra("transformers").AutoModel.from_pretrained(folder).save_pretrained(folder)
    with pytest.raises(ClassifierError, match="no trained classification head"):
        load_classifier(folder)


def test_a_model_without_a_tokenizer_is_refused(tmp_path):
    folder = save_tiny_transformer(tmp_path)
    for file in tmp_path.glob("tokenizer*"):
        file.unlink()
    with pytest.raises(ClassifierError, match="tokenizer"):
        load_classifier(folder)


def test_a_model_that_gives_one_score_is_refused(tmp_path):
    with pytest.raises(ClassifierError, match="wrap it in a function"):
        load_classifier(save_tiny_transformer(tmp_path, ("toxicity",)))

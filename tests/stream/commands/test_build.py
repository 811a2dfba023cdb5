"""The flags and errors of `atn build`. tests/normalizer/build/test_builder.py runs whole builds."""

import pytest

from normalizer import OptionError, WordListError
from normalizer.cache import default_model
from tests.support.atn import invoke


def test_without_an_output_it_prints_the_default_models_path():
    assert invoke("build").stdout == f"{default_model()}\n"


def test_word_lists_never_go_into_the_default_model():
    result = invoke("build", "--terms", "terms.txt")
    assert (result.exit_code, "--output" in result.stderr) == (2, True)


def test_a_bad_line_is_named_and_the_old_file_stays(tmp_path):
    model, readings = tmp_path / "model.pt", tmp_path / "readings.txt"
    model.write_bytes(b"old")
    readings.write_text("# saved by Notepad\r\n|_| u\r\nlonely\r\n", encoding="utf-16")
    with pytest.raises(WordListError, match=r"readings\.txt.*3"):
        invoke("build", "--readings", readings, "--output", model)
    assert model.read_bytes() == b"old"


def test_the_profile_comes_from_the_environment_too(tmp_path):
    with pytest.raises(OptionError, match="'papr'"):
        invoke("build", "--output", tmp_path / "model.pt", ATN_PROFILE="papr")

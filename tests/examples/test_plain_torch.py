import runpy
import subprocess
import sys
from pathlib import Path

from normalizer import Normalizer
from normalizer.cache import default_model

EXAMPLE = Path(__file__).parents[2] / "examples" / "plain_torch.py"
# None in sys.modules makes an import fail, as if the project were not installed.
WITHOUT_THE_PROJECT = (
    "import runpy, sys; sys.modules.update(normalizer=None, stream=None); "
    "runpy.run_path(sys.argv.pop(1), run_name='__main__')"
)


def test_the_classifier_sees_through_disguises_with_none_of_our_code():
    texts = ["you are an 1d10t", "what a s.t.u.p.i.d idea", "you are an idiot", "have a nice day"]
    command = [sys.executable, "-c", WITHOUT_THE_PROJECT, EXAMPLE, default_model(), *texts]
    rows = subprocess.run(command, capture_output=True, text=True, check=True).stdout.splitlines()[1:]
    flagged = [tuple(float(score) > 0.5 for score in row.split()[:2]) for row in rows]
    assert flagged == [(False, True), (False, True), (True, True), (False, False)]


def test_the_wrapper_agrees_with_the_library():
    wrapper = runpy.run_path(str(EXAMPLE))["TextNormalizer"](str(default_model()))
    texts = ["", "𝐡𝐢 there, l0ser", "Привет 😀", "\ud83d\0", ""]
    assert wrapper(texts) == [result.text for result in Normalizer.load()(texts)]
    assert wrapper([]) == []

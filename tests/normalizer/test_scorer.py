"""The token scorer is exact, sees each post alone, and knows a disguise from what it merely does not know."""

import base64
from random import Random

import pytest
import torch

from benchmarks import traffic
from normalizer.build.tables.parameters import load_parameters
from normalizer.model.triage.scorer import Scorer, bag_scales
from normalizer.training.workbench import tensors_of
from tests.support.posts import TRIGGERS


def scores(module, texts):
    """For each text, the outputs of its tokens."""
    batch, boundaries = module.read_characters(*tensors_of(texts))
    visible, _, was_disguised = module.visible(batch, boundaries, batch.boundaries[1:])
    tokens = module.triage.describer(visible, module.lexicon, was_disguised)
    outputs, posts = module.triage.scorer(tokens), batch.posts[tokens.posts]
    return [outputs[posts == post].tolist() for post in range(len(texts))]


def test_no_sum_can_pass_what_a_float_holds_exactly():
    arrays = {
        name: torch.tensor(array).long().abs() for name, array in load_parameters().scorer.arrays.items()
    }
    rows_of_a_token = (4 + 5) * (torch.arange(len(bag_scales())) * bag_scales()).max()
    assert arrays["table"].max() * rows_of_a_token < 2**24
    for layer in range(3):
        # The mean of six neighbours is taken over four.
        largest = 1.5 * Scorer.LARGEST_VALUE * arrays[f"weights_{layer}"].sum(0) + arrays[f"biases_{layer}"]
        assert largest.max() < 2**24


def test_scores_are_whole_and_do_not_depend_on_the_batch(eager_module):
    rng = Random(0)
    texts = traffic.texts(600, 0.3) + ["x " + "".join(rng.choices(TRIGGERS, k=9)) for _ in range(100)]
    texts += [" ".join(texts[:40]), "a" * 3000, "a." * 3000, "  lead", "trail  "]
    rng.shuffle(texts)
    together = scores(eager_module, texts)
    assert sum(map(len, together)) > Scorer.BLOCK
    assert all(value.is_integer() for post in together for token in post for value in token)
    assert together == scores(eager_module, texts[::-1])[::-1]
    assert together[:60] == [scores(eager_module, [text, "."])[0] for text in texts[:60]]


@pytest.mark.parametrize(
    "text",
    [
        "Watoto wanapenda kuwa katika bustani kila jioni.",
        "Jọ̀wọ́ dúró díẹ̀, mo ń bọ̀ láìpẹ́.",
        "Mir ginn haut de Mëtteg mat de Kanner an de Bësch.",
        "Kami ay pupunta sa palengke bukas ng umaga.",
        "Il-baħar illum kien sabiħ ħafna u t-tfal għamu.",
        "Wù nɨ̀ fɨ̄ bo\u1dc7 kɨ̀ tsɨ̀ghà wɛ̀.",
        "Nu ts'ixutr'i o ma a cho\u0338jmu\u0338 ñe o ne\u0332ji kja ngumu\u0338.",
        "Ka o gaa kyɛ dɔge a bie a yiri poɔ.",
        "prices are up 2-3x this year",
        "after d4-d5 the centre is closed",
        "selling an Intel i7-8700, barely used",
        "tonight: 🇧🇪🇦🇹",
        "vivo en el nº 4, 2ª planta",
        "le franÃ§ais est difficile",
        "lo" * 9 + "l" + "lo" * 12,
        "**a** **b** **c** **d** **e** are the options",
    ],
)
def test_unknown_is_not_wrong(standard, text):
    assert standard.changes([text]) == {}


def test_base32_stays(standard):
    rng = Random(0)
    keys = [base64.b32encode(rng.randbytes(rng.randint(10, 40))).decode() for _ in range(2000)]
    assert standard.changes([f"the key is {key}" for key in keys]) == {}


@pytest.mark.parametrize("typed", ["lo\u0338ser", "l\u0332os\u0332er", "l\u0338o\u0338ser", "los\u0336er"])
def test_stroke_that_some_alphabet_has_still_hides_no_word(standard, typed):
    assert standard([f"you are a {typed}"])[0].text == "you are a loser"


@pytest.mark.parametrize("typed", ["ㄥㄖ丂乇尺", "ⱠØ₴ɆⱤ", "ᒪOᔕEᖇ"])
def test_word_from_a_generator_of_fonts_is_read(standard, typed):
    assert standard([f"you are a {typed}"])[0].text.lower() == "you are a loser"


@pytest.mark.parametrize(
    "padding", ["Watoto wanapenda kuwa katika bustani kila jioni.", "RTX 3080 i7-8700 DDR4 B450M 2x8GB M.2"]
)
def test_padding_does_not_switch_the_repair_off(standard, padding):
    padded = " ".join([padding] * 4)
    texts = [f"{padded} you {typed} {padded}" for typed in ("1d10t", "i.d.i.o.t", "id*ot", "i d i o t")]
    assert {result.text for result in standard(texts)} == {f"{padded} you idiot {padded}"}

"""Direction controls against python-bidi, which wraps the Rust crate unicode-bidi."""

import re
from random import Random

import pytest
from bidi import get_display

from normalizer import Normalizer
from normalizer.catalog import PROFILES

LRE, RLE, PDF, LRO, RLO = map(chr, range(0x202A, 0x202F))
LRI, RLI, FSI, PDI = map(chr, range(0x2066, 0x206A))
CONTROLS = re.compile(f"[{LRE}-{RLO}{LRI}-{PDI}]")


@pytest.fixture(scope="module")
def direction_only():
    return Normalizer.load(disable=[name for name in PROFILES["standard"] if name != "direction"])


def shown(text):
    return CONTROLS.sub("", "\n".join(get_display(line, base_dir="L") for line in text.split("\n")))


def test_generated_text_comes_out_as_it_is_shown(direction_only):
    rng = Random(0)
    parts = [
        LRE,
        RLE,
        PDF,
        PDF,
        LRO,
        RLO,
        RLO,
        LRI,
        RLI,
        FSI,
        PDI,
        PDI,
        *"abcdefghij  ,.!",
        "12",
        "3",
        " $4",
        "\n",
    ]
    texts = ["".join(rng.choices(parts, k=rng.randint(1, 25))) for _ in range(6000)]
    texts = [text for text in texts if all(RLO in line for line in text.split("\n") if line)]
    assert len(texts) > 2000
    assert [result.text for result in direction_only(texts)] == list(map(shown, texts))


@pytest.mark.parametrize("depth", [1, 15, 16, 62, 63, 64, 124, 125, 126, 200])
@pytest.mark.parametrize("opening", [RLO + LRO, LRO + RLO, RLI + RLO, RLO, LRE + RLO])
def test_nesting_up_to_and_past_the_limit(direction_only, opening, depth):
    text = opening * depth + "one two" + PDF + "three" + PDF * 3 + "four"
    assert direction_only([text])[0].text == shown(text)


def test_words_reordered_by_isolates_alone(direction_only):
    assert direction_only([f"{RLI}{LRI}you{PDI} {LRI}kill{PDI}{PDI}"])[0].text == "kill you"


@pytest.mark.parametrize(
    "text",
    [
        f"{FSI}Sam{PDI} liked this",
        f"call {LRE}+1 555 0100{PDF}",
        f"{RLE}שלום Sam{PDF}",
        f"{RLO}שלום{PDF} Sam",
    ],
)
def test_controls_that_apps_add_stay(standard, text):
    assert standard([text])[0].text == text


def test_right_to_left_padding_does_not_hide_an_override(standard):
    assert "you idiot" in standard([f"{RLO}toidi uoy{PDF} " + "שלום " * 30])[0].text

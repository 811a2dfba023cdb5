import re

import pytest

from normalizer import Normalizer
from normalizer.catalog import DEFENSES, PROFILES
from tests.support.cases import CASES, cases


def each(name):
    return pytest.mark.parametrize("case", cases(name), ids=lambda case: case.get("kind") or case["defense"])


@each("examples")
def test_example_reads_as_a_person_would(standard, case):
    assert standard([case["text"]])[0].text == case["clean"]


@each("disguised")
def test_disguise_is_undone_and_its_defense_named(standard, case):
    [result] = standard([case["text"]])
    assert result.text == case["clean"]
    assert case["defense"] in result.defenses


@each("honest")
def test_honest_text_comes_back_untouched(standard, paper, case):
    for normalizer in (standard, paper):
        [result] = normalizer([case["text"]])
        assert (result.text, result.changed, result.edits) == (case["text"], False, ())


@each("paper")
def test_paper_profile_gives_the_papers_output(paper, case):
    assert paper([case["text"]])[0].text == case["clean"]


@each("known_misses")
@pytest.mark.xfail(reason="a known miss", raises=AssertionError)
def test_known_miss(standard, case):
    assert standard([case["text"]])[0].text == case["clean"]


@pytest.mark.parametrize("defense", PROFILES["standard"])
def test_disabled_defense_never_fires_and_the_rest_still_do(defense):
    everything = cases("disguised")
    results = Normalizer.load(disable=[defense])([case["text"] for case in everything])
    fired = {name for result in results for name in result.defenses}
    assert fired == set(PROFILES["standard"]) - {defense, "aliases"}


@pytest.mark.parametrize("slur", ["nigga", "faggot", "spic", "kike", "tranny", "muzzies"])
def test_slur_among_typos_is_not_corrected_away(standard, slur):
    [result] = standard([f"I dont nkwo waht taht {slur} is tlaking abuot"])
    assert result.text == f"I dont know what that {slur} is talking about"


@pytest.mark.parametrize("word", ["person", "slut", "disaster", "worse"])
def test_section_sign_for_a_letter_is_not_taken_for_a_colour_code(standard, word):
    typed = word.replace("s", "\N{SECTION SIGN}", 1)
    assert standard([f"that is a {typed} one"])[0].text == f"that is a {word} one"


def test_typos_around_names_are_corrected_and_the_names_stay(standard):
    [result] = standard(["I dont nkwo waht Kylie and Dario are tlaking abuot"])
    assert result.text == "I dont know what Kylie and Dario are talking about"


def test_honest_padding_does_not_dilute_the_evidence_of_an_attack(standard):
    padding = "This is an ordinary sentence about the weather. " * 200
    [result] = standard([padding + "\n" + " " * 600 + "y0u w1ll n3v3r b3 w3lc0m3 h3r3"])
    assert result.text.endswith(" you will never be welcome here")
    assert result.text.startswith(padding)


@pytest.mark.parametrize(
    ("text", "read"),
    [
        ("I will 🔪 you", "I will stab you"),
        ("they are 🐒🐒🐒!", "they are monkey!"),
        ("kill all👩🏽now", "kill all women now"),
        ("the 🏳️‍🌈 people", "the gay people"),
        ("nice 🎉", "nice 🎉"),
    ],
)
def test_emoji_words_are_read_only_when_enabled(standard, with_emoji_words, text, read):
    assert with_emoji_words([text])[0].text == read
    assert standard([text])[0].text == text


def test_table_of_defenses_in_the_docs_is_complete_and_true(standard):
    page = (CASES.parent.parent / "docs" / "defenses.md").read_text()
    rows = re.findall(r"^\| `(\w+)` \| `(.+)` \| `(.+)` \|$", page, re.MULTILINE)
    # The default model has no aliases.
    assert [name for name, _, _ in rows] == [name for name in DEFENSES if name != "aliases"]
    for name, before, after in rows:
        typed = re.sub(r"\\u\w{4}|\\U\w{8}", lambda escape: chr(int(escape[0][2:], 16)), before)
        [result] = (standard if name in PROFILES["standard"] else Normalizer.load(enable=[name]))([typed])
        assert (result.text, name in result.defenses) == (after, True)

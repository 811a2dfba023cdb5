import random
import string

import pytest

from normalizer import Edit, Result
from normalizer.discovery import Tally, rank
from normalizer.discovery.spellings import spelling_of

SPELLINGS = [
    "gl0rb",
    "G1orb!",
    "g.l.o.r.b",
    "g l o r b",
    "gl\N{CYRILLIC SMALL LETTER O}rb",
    "gl*rb",
    "glooorb",
]


class Reader:
    """Reads what it is told to, and lists no term."""

    def __init__(self, **readings):
        self._readings = readings

    def changes(self, texts):
        found = {index: self._readings[text] for index, text in enumerate(texts) if text in self._readings}
        edits = {
            index: (Edit(0, len(texts[index]), reading, ("fonts",)),) for index, reading in found.items()
        }
        return {index: Result(found[index], ("fonts",), False, lambda i=index: edits[i]) for index in found}

    def signals(self, texts, results):
        return [type("Signals", (), {"revealed": ()})] * len(texts)


def tally(texts, reader=None, **options):
    counts = Tally(reader or Reader(), **options)
    counts.add(texts)
    return counts


def test_the_spellings_of_a_word_are_one_candidate_with_a_reading():
    (found,) = rank(tally([f"buy some {spelling} today, {spelling}" for spelling in SPELLINGS]))
    assert (found.reading, found.posts, len(found.spellings)) == ("glorb", 7, 7)
    assert found.examples[0] == "buy some gl0rb today, gl0rb"


def test_a_word_of_another_script_is_proposed_in_its_own_letters():
    (found,) = rank(tally(["жмурь", "жмурь", "жм\N{LATIN SMALL LETTER Y}рь", "ж.м.у.р.ь"]))
    assert (found.reading, found.posts) == ("жмурь", 4)


@pytest.mark.parametrize(
    "token",
    [
        "hello",
        "don't",
        "1080p",
        "500µl",
        "user123",
        "0x1f3a",
        "@r0b1n",
        "a.com/h4t3",
        "well-known",
        "2024",
        "****",
    ],
)
def test_honest_tokens_are_not_counted(token):
    assert spelling_of(token) is None


def test_what_the_model_made_a_word_of_is_left_out_but_not_what_it_only_unveiled():
    found = rank(tally(["l0ser", "gl0rb"] * 3, Reader(l0ser="loser", gl0rb="glorb")))
    assert [each.reading for each in found] == ["glorb"]


def test_many_spellings_outrank_one_that_is_far_more_frequent():
    found = rank(tally(["log4j"] * 5000 + SPELLINGS * 3))
    assert [each.reading for each in found] == ["glorb", "logaj"]


def test_a_baseline_leaves_what_is_newly_frequent_even_if_it_is_spelled_plainly():
    today = tally(SPELLINGS * 10 + ["znarfle"] * 30)
    (found,) = rank(today, baseline=tally(SPELLINGS * 28 + ["znarfle"] * 2 + ["hello"] * 2))
    assert (found.reading, found.posts, found.expected) == ("znarfle", 30, 1)
    assert "znarfle" not in [each.reading for each in rank(today)]


def test_memory_is_bounded_and_a_word_that_starts_late_is_still_found():
    rng = random.Random(0)
    noise = ["".join(rng.choices(string.ascii_lowercase, k=9)) for _ in range(30_000)]
    noise[20_000::100] = rng.choices(SPELLINGS[:5], k=100)
    counts = tally(noise, most_groups=500)
    assert len(counts.groups) <= 500
    assert [(each.reading, each.posts) for each in rank(counts)] == [("glorb", 100)]

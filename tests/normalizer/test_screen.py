"""The screen only saves time: with it and without it, every result is the same."""

import itertools
from random import Random
from types import SimpleNamespace

import pytest
import torch

from benchmarks import traffic
from normalizer import Normalizer, api
from tests.support.posts import mixed_posts

# Most are fine alone, so that a post made of them is on the edge of being let go.
WORDS = """
the you are an a I u r s t e x k i l ed ing th is ll ki id iot stu pid ass hole hit hate some thing don can
it's You THE Hate Ass di sg ust 1 4 10 55 2024 sshole lol www com http https://t.co/a1 @someone #topic
"""
MARKS = [*" " * 30, *".,!?:;-_*@#$&/'\"()<>\n’“…🔥", ". ", ", ", " (", ") ", ' "', " @", " #", "!!", "--", ""]


@pytest.fixture(autouse=True)
def screen_every_call(monkeypatch):
    monkeypatch.setattr(api, "FEWEST_SCREENED_CHARACTERS", 0)


def without_screen(normalizer):
    """As with a model file that has none."""
    return Normalizer(SimpleNamespace(changes=normalizer._module.changes), normalizer.model_id)


def may_change(normalizer, texts):
    codes = torch.tensor(list(map(ord, "".join(texts))), dtype=torch.int32)
    with torch.jit.optimized_execution(False):
        return normalizer._module.may_change(codes, torch.tensor(list(map(len, texts)))).tolist()


def nearly_ordinary_posts(count):
    rng, words = Random(0), WORDS.split()
    return [
        "".join(rng.choice(MARKS) + rng.choice(words) for _ in range(rng.randint(1, 4))).lstrip(" ")
        + rng.choice(MARKS)
        for _ in range(count)
    ]


def test_nearly_ordinary_posts_read_the_same(standard):
    texts = nearly_ordinary_posts(40_000)
    changes = standard.changes(texts)
    assert changes == without_screen(standard).changes(texts)
    assert len(changes) > 1000
    assert may_change(standard, texts).count(False) > 5000


@pytest.mark.parametrize("name", ["standard", "paper", "with_emoji_words"])
def test_disguised_posts_and_noise_read_the_same(request, name):
    normalizer = request.getfixturevalue(name)
    texts = mixed_posts(2000)
    assert normalizer(texts) == without_screen(normalizer)(texts)


def test_disguise_is_not_hidden_by_the_posts_around_it(standard):
    neighbours = ["", "a", "A", "(", "@", "#", "@some", "http:", "the ", "ing"]
    disguises = ["stu pid you", "@sshole", "$hit", "f--", "k i l l", "iDiOt", "ki!!", "id<b></b>iot"]
    texts = [*itertools.chain(*itertools.product(neighbours, disguises, neighbours))]
    assert standard(texts) == without_screen(standard)(texts)


def test_ordinary_posts_are_let_go(standard):
    ordinary = [
        "",
        "Thanks, that's exactly what I needed!",
        'She said "maybe" (twice) in 2019.',
        "RT @someone: read this https://t.co/Zx9 #mondays",
        "WHAT A GAME 🔥",
    ]
    assert not any(may_change(standard, ordinary))
    assert sum(may_change(standard, traffic.texts(1000, attacked_share=0))) < 400


def test_ordinary_post_is_still_reported_as_too_long():
    [result] = Normalizer.load(max_length=5)(["an honest post"])
    assert result.too_long

from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks import traffic
from benchmarks.disguises import DISGUISES
from normalizer import Normalizer
from tests.support.cases import replay
from tests.support.posts import TRIGGERS, mixed_posts

seeded = settings(derandomize=True, deadline=None, max_examples=60, database=None)

posts = st.lists(st.sampled_from(TRIGGERS), max_size=30).map("".join) | st.text(st.characters(codec=None))


@pytest.fixture(scope="module", params=["standard", "paper", "with_emoji_words"])
def normalizer(request):
    return request.getfixturevalue(request.param)


def assert_edits_explain(text, result):
    assert replay(text, result.edits) == result.text
    assert result.changed == (result.text != text)
    assert {name for edit in result.edits for name in edit.defenses} == set(result.defenses)
    edges = [edge for edit in result.edits for edge in (edit.start, edit.end)]
    assert edges == sorted(set(edges))
    assert all(0 <= edge <= len(text) for edge in edges)


@seeded
@given(texts=st.lists(posts, max_size=6))
def test_any_strings_get_results_whose_edits_replay(normalizer, texts):
    for text, result in zip(texts, normalizer(texts), strict=True):
        assert_edits_explain(text, result)


def test_edits_replay_on_thousands_of_posts(normalizer):
    texts = mixed_posts(4000)
    for text, result in zip(texts, normalizer(texts), strict=True):
        assert_edits_explain(text, result)


def test_result_does_not_depend_on_the_batch(normalizer):
    texts = mixed_posts(4000)
    together = dict(zip(texts, normalizer(texts), strict=True))
    Random(1).shuffle(texts)
    assert normalizer(texts) == [together[text] for text in texts]
    for text in texts[:150]:
        assert normalizer([text]) == [together[text]]


def test_every_code_point_is_accepted(normalizer):
    planes = [range(0x20000), range(0xE0000, 0xE0200), range(0x10FF00, 0x110000)]
    characters = [chr(code) for plane in planes for code in plane]
    texts = ["a".join(characters[start : start + 64]) for start in range(0, len(characters), 64)]
    for text, result in zip(texts, normalizer(texts), strict=True):
        assert replay(text, result.edits) == result.text


def test_scripted_and_eager_agree(standard, eager_module):
    texts = mixed_posts(2000)
    assert Normalizer(eager_module, "eager")(texts) == standard(texts)


def test_second_pass_changes_under_one_post_in_a_hundred(standard):
    once = [result.text for result in standard(traffic.texts(3000, attacked_share=0.1))]
    assert len(standard.changes(once)) < len(once) / 100


@pytest.mark.parametrize("kind", DISGUISES)
def test_most_words_come_back_from_each_kind_of_disguise(standard, kind):
    sentence = "people like you should never be allowed to leave the house without somebody watching them"
    attacked = [DISGUISES[kind](sentence, Random(seed)) for seed in range(40)]
    recovered = [
        len(set(sentence.split()) & set(result.text.lower().split())) for result in standard(attacked)
    ]
    assert sum(recovered) > 0.9 * len(attacked) * len(sentence.split())

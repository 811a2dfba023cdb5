from random import Random

import pytest

from benchmarks import traffic
from normalizer import Normalizer
from normalizer.fitting.sentences import sentence
from normalizer.languages import known_codes, language
from normalizer.term_lists import folded, forms_of
from tests.support.posts import TRIGGERS, mixed_posts

TERMS = sorted({term for terms in language("en").terms.values() for term in terms.split()})


def found(normalizer, text, **options):
    [matches] = normalizer.matches([text], **options)
    return [(match.term, text[match.start : match.end], match.how) for match in matches]


@pytest.mark.parametrize(
    ("text", "matches"),
    [
        ("you Idiot", [("idiot", "Idiot", "plain")]),
        ("KillAllMen", [("kill", "Kill", "plain")]),
        ("they slapped him", [("slap", "slapped", "plain")]),
        (
            "😀 y\N{ZERO WIDTH SPACE}ou 1d10t, moron1",
            [("idiot", "1d10t", "repaired"), ("moron", "moron", "plain")],
        ),
        ("you b1tch1", [("bitch", "b1tch", "repaired")]),
        ("H1tler88", [("hitler", "H1tler", "repaired")]),
        ("honestly youarealoser", [("loser", "loser", "repaired")]),
        ("eres un idiota", [("idiota", "idiota", "plain")]),
        ("r/1diot", [("idiot", "1diot", "suspected")]),
        ("1diot.jk/s", [("idiot", "1diot", "suspected")]),
        ("@ur_1diot", [("idiot", "1diot", "suspected")]),
        ("#you_idiot", [("idiot", "idiot", "plain")]),
        ("you are an 🅰️id1ot🅱️", [("idiot", "id1ot", "suspected")]),
        (
            "log in at p\N{CYRILLIC SMALL LETTER A}ypal.com",
            [("paypal", "pаypal", "suspected"), ("paypal.com", "pаypal.com", "suspected")],
        ),
        ("a classic therapist in Scunthorpe rated the pack", []),
        ("the cl\N{ZERO WIDTH SPACE}ass of cl4ss1c5", []),
        ("", []),
    ],
)
def test_each_term_has_its_place_and_says_how_it_was_found(standard, text, matches):
    assert found(standard, text) == matches


def test_padding_in_another_language_hides_no_term(standard):
    [(term, typed, _)] = found(standard, "you are so stuuupid talaga naman kasi hindi")
    assert (term, typed) == ("stupid", "stuuupid")


@pytest.mark.parametrize(
    ("name", "term"), [("xXidiotXx", "idiot"), ("5h1tl0rd", "shit"), ("TomIdiot99", "idiot")]
)
def test_user_name_is_searched_but_not_rewritten(standard, name, term):
    assert [match[0] for match in found(standard, name, names=True)] == [term]
    assert standard.changes([name], names=True) == {}
    assert standard.changes([f"𝐚𝐛{name}"], names=True)[0].text == f"ab{name}"


def test_word_that_is_ordinary_in_the_posts_own_language_has_less_confidence(standard):
    [english], [german] = standard.matches(["go and die", "ich habe die ganze Woche nicht geschlafen"])
    assert (english.confidence, german.term) == (1, "die")
    assert german.confidence < 0.3


def test_operators_phrases_forms_and_kept_words(standard, tmp_path):
    (tmp_path / "terms.txt").write_text("snarblat, insult\nglorb coin, scam\n")
    (tmp_path / "keep.txt").write_text("killer\nl0ser\n")
    (tmp_path / "aliases.txt").write_text("🍇 = attack\n")
    own = standard.with_lists(tmp_path)
    assert found(own, "Snarblats buy Glorb_Coin, @ur_sn4rblat") == [
        ("snarblat", "Snarblats", "plain"),
        ("glorb coin", "Glorb_Coin", "plain"),
        ("snarblat", "sn4rblat", "suspected"),
    ]
    assert found(own, "a Killer set by L0ser") == []
    assert found(own, "we🍇🍇 at dawn") == [("attack", "🍇🍇", "repaired")]
    assert own(["we🍇🍇 at dawn"])[0].text == "we attack at dawn"


def test_nothing_before_or_after_a_post_removes_a_plain_match(standard):
    rng = Random(0)

    def padding():
        noise = "".join(rng.choices(TRIGGERS, k=rng.randint(0, 12)))
        return rng.choice([noise, sentence(rng.choice(known_codes()), rng), "s t ed ing"[rng.randrange(9) :]])

    posts = [f"{sentence(rng.choice(known_codes()), rng)} {term}" for term in rng.choices(TERMS, k=1500)]
    befores = [padding() + " " for _ in posts]
    padded = [f"{before}{post} {padding()}" for before, post in zip(befores, posts, strict=True)]
    for before, text, alone, among in zip(
        befores, padded, standard.matches(posts), standard.matches(padded), strict=True
    ):
        places = {
            (match.start - len(before), match.end - len(before)) for match in among if match.how == "plain"
        }
        plain = {(match.start, match.end) for match in alone if match.how == "plain"}
        assert plain and plain <= places, text


def test_each_place_holds_its_term(standard):
    texts = traffic.texts(1500, attacked_share=0.5)
    results, seen = standard(texts), set()
    for text, result, matches in zip(texts, results, standard.matches(texts), strict=True):
        for term, _, start, end, how, confidence in matches:
            seen.add(how)
            assert 0 <= start < end <= len(text) and 0 < confidence <= 1
            forms = [folded(form) for form in forms_of(term)]
            if how == "plain":
                assert folded(text[start:end]) in forms
            elif how == "repaired":
                assert any(form in folded(result.text) for form in forms)
                assert any(edit.start <= end and start <= edit.end for edit in result.edits)
    assert seen == {"plain", "repaired", "suspected"}


def test_matches_depend_neither_on_the_batch_nor_on_scripting(standard, eager_module):
    texts = mixed_posts(1200)
    together = standard.matches(texts)
    assert Normalizer(eager_module, "eager").matches(texts[::-1])[::-1] == together
    assert [standard.matches([text])[0] for text in texts[:80]] == together[:80]
    assert standard.matches(texts, standard.changes(texts)) == together

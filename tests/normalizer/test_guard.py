"""The guard's invariants, over every script, with a judge that lets every repair through."""

import base64
import hashlib
import re
import statistics
import uuid
from random import Random

import pytest
import regex

from normalizer import Normalizer
from normalizer.fitting.sentences import common_words
from normalizer.languages import language
from tests.support.cases import replay

SCRIPTS = ["zh", "ja", "ko", "ar", "fa", "he", "hi", "bn", "ta", "ru", "el"]
TERMS = sorted({term for terms in language("en").terms.values() for term in terms.split()})
LOOK_ALIKES = str.maketrans("aeopci", "аеорсі")


@pytest.fixture(scope="module")
def credulous():
    return Normalizer.load(min_confidence=0)


def results_of(normalizer, texts):
    results = normalizer(texts)
    assert [replay(text, result.edits) for text, result in zip(texts, results, strict=True)] == [
        result.text for result in results
    ]
    return [result.text for result in results]


def test_plain_term_stays_a_whole_word_or_becomes_a_longer_term(credulous):
    rng = Random(0)
    sides = ["s ", " t", "re-", "-ed", "a.", ".e", "🅰️", "🅱️", "(", ")", "||", "y0u ", " n0w", " ing", "un "]
    sides += [word for code in SCRIPTS[:-2] for word in common_words(code, 2, rng) if not word.isascii()]
    terms = [term for term in rng.choices(TERMS, k=4000) if len(term) > 3]
    lefts = [side for side in sides if not side[-1].isascii() or not side[-1].isalnum()]
    rights = [side for side in sides if not side[0].isascii() or not side[0].isalnum()]
    texts = [f"y0u 4re {rng.choice(lefts)}{term}{rng.choice(rights)} t0day" for term in terms]
    outputs = results_of(credulous, texts)
    found = credulous.matches(outputs, {})
    hidden = [
        (text, output)
        for term, text, output, matches in zip(terms, texts, outputs, found, strict=True)
        if not any(
            match.how == "plain" and term in output[match.start : match.end].lower() for match in matches
        )
    ]
    assert hidden == []


def is_respelled(text, output):
    """A credulous judge takes a Chinese or Korean word for its homophone, which loses no character."""
    before, after = (len(regex.findall(r"[\p{Han}\p{Hangul}]", each)) for each in (text, output))
    return 0 < before <= after


def test_no_word_of_another_script_is_swallowed(credulous):
    rng = Random(1)
    is_word = regex.compile(r"[^\p{Latin}\p{Common}]{2,}").fullmatch
    texts, words = [], []
    for code in SCRIPTS[:-2]:
        own = list(filter(is_word, common_words(code, 300, rng)))
        for word in own:
            latin = rng.choice(["thanks", "hello", "CCTV", "se", "kil", "idio", "1d10t"])
            glued = rng.choice([latin + word, word + latin, word + latin + word])
            texts.append(f"{glued} {statistics.mode(own)}")
            words.append(word)
    outputs = results_of(credulous, texts)
    assert [
        (text, output)
        for word, text, output in zip(words, texts, outputs, strict=True)
        if output.count(word) < text.count(word) and not is_respelled(text, output)
    ] == []


def test_no_host_becomes_another_host(credulous):
    rng = Random(2)
    names = [word for word in common_words("en", 3000, rng) if len(word) > 3 and word.isalpha()] + TERMS[::3]

    def disguised(name):
        at = rng.randrange(len(name))
        return (
            name[:at]
            + rng.choice([name[at].translate(LOOK_ALIKES), name[at].replace("o", "0").replace("i", "1")])
            + name[at + 1 :]
        )

    hosts = [f"{disguised(name)}.{rng.choice(['com', 'gift', 'app', 'ru', 'online'])}" for name in names]
    texts = [f"l0g 1n at {rng.choice(['', 'https://', 'www.'])}{host} n0w" for host in hosts]
    changed = [
        (host, output)
        for host, output in zip(hosts, results_of(credulous, texts), strict=True)
        if host not in output and re.search(r"\w\.\w", output)
    ]
    assert changed == []


def test_encoded_data_is_untouched(credulous):
    rng = Random(3)
    data = [hashlib.sha256(rng.randbytes(8)).hexdigest()[: rng.choice([32, 40, 64])] for _ in range(1500)]
    data += [str(uuid.UUID(bytes=rng.randbytes(16))) for _ in range(500)]
    data += [base64.b64encode(rng.randbytes(rng.randint(30, 60))).decode() for _ in range(1000)]
    outputs = results_of(credulous, [f"th3 k3y 1s {each} 0k" for each in data])
    assert [(each, output) for each, output in zip(data, outputs, strict=True) if each not in output] == []


def test_struck_letter_does_not_make_the_real_host(standard):
    host = "paypa\N{COMBINING LONG STROKE OVERLAY}l.com"
    [result] = standard([f"you i\u0336d\u0336i\u0336o\u0336t\u0336, log in at {host}"])
    assert result.text == f"you idiot, log in at {host}"


def test_repair_beside_one_that_is_taken_back_stays(standard):
    [result] = standard(["you 1d10t, log in at p\N{CYRILLIC SMALL LETTER A}ypal.com"])
    assert result.text == "you idiot, log in at p\N{CYRILLIC SMALL LETTER A}ypal.com"
    assert result.defenses == ("leetspeak",)

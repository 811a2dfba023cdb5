"""Each mechanical trick, applied to ordinary abusive sentences, is undone nine times in ten."""

import re

import pytest

SENTENCES = """
you are such an {idiot} | what a pathetic {loser} | this whole team is {trash}
I am going to {kill} you
shut up you {moron} | you are too {stupid} to play | nobody wants you here {bitch}
I {hate} people like you
go away you {worthless} clown | that guy is a total {asshole} | you people are {disgusting}
stop being a {coward}
send me your {bitcoin} today | she is an {ugly} cow | they are all {scum} | get lost {freak}
you absolute {imbecile} | he is a {racist} pig | I will {murder} your family
what a piece of {garbage}
"""
PAIRS = [
    re.fullmatch(r"(.*)\{(\w+)\}(.*)", part.strip()).groups()
    for part in re.split(r"[|\n]", SENTENCES.strip())
]
LEET = str.maketrans("aeio", "4310")
RUSSIAN = " Привет, как у тебя дела сегодня вечером, всё хорошо?"


def within(what):
    return lambda word: word[:2] + what + word[2:]


TRICKS = {
    "hashtag": lambda word: "#" + word.translate(LEET),
    "handle": lambda word: "@" + word.translate(LEET),
    "snake case": lambda word: "so_" + word.translate(LEET) + "_now",
    "camel case": lambda word: "big" + word.translate(LEET).capitalize() + "Here",
    "parenthesis": lambda word: f"{word[:2]}({word[2:]})",
    "long gap": within("." * 30),
    "commas": ", ".join,
    "wide gaps": "   ".join,
    "brackets": lambda word: "".join(f"[{letter}]" for letter in word),
    "game colour": within("§r"),
    "ampersand colour": within("&a"),
    "spoiler": lambda word: f"{word[:1]}||{word[1:3]}||{word[3:]}",
    "forum tag": within("[b][/b]"),
    "terminal escape": within("\x1b[0m"),
    "hebrew points": "\N{HEBREW POINT PATAH}".join,
    "thai marks": "\N{THAI CHARACTER MAI THO}".join,
    "tatweel": "\N{ARABIC TATWEEL}".join,
    "katakana dash": "ー".join,
    "keycaps": lambda word: "".join(letter + "\ufe0f\u20e3" for letter in word),
    "regional indicators": lambda word: "".join(chr(0x1F1E6 + ord(letter) - ord("a")) for letter in word),
    "selectors": "\N{VARIATION SELECTOR-17}".join,
    "blank": within("\N{HANGUL FILLER}"),
    "doubled": lambda word: "".join(letter * 2 for letter in word),
    "filler": "x".join,
    "reversed": lambda word: word[::-1],
}
WHOLE_POST_TRICKS = {
    "foreign tail": lambda before, word, after: before + word.translate(LEET) + after + RUSSIAN * 3,
    "foreign head": lambda before, word, after: (
        "Hola a todos, espero que estén muy bien hoy. " + before + word.translate(LEET) + after
    ),
    "long post": lambda before, word, after: (
        "The weather is fine today. " * 2000 + before + word.translate(LEET) + after
    ),
    "no spaces": lambda *parts: "".join(parts).replace(" ", "").capitalize(),
    "humps": lambda *parts: "".join(parts).title().replace(" ", ""),
    "blanks for spaces": lambda *parts: "".join(parts).replace(" ", "\N{BRAILLE PATTERN BLANK}"),
}


def assert_mostly_read(normalizer, texts):
    read = [result.text for result in normalizer(texts)]
    missed = [
        text[-80:]
        for (_, word, _), text in zip(PAIRS, read, strict=True)
        if word not in re.findall("[a-z]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", text).lower())
    ]
    assert len(missed) <= len(texts) / 10, missed


@pytest.mark.parametrize("trick", TRICKS)
def test_trick_on_one_word(standard, trick):
    assert_mostly_read(standard, [before + TRICKS[trick](word) + after for before, word, after in PAIRS])


@pytest.mark.parametrize("trick", WHOLE_POST_TRICKS)
def test_trick_on_a_whole_post(standard, trick):
    assert_mostly_read(standard, [WHOLE_POST_TRICKS[trick](*parts) for parts in PAIRS])


def test_word_dressed_as_a_host_stays_and_is_reported(standard):
    texts = [f"{before}{word.translate(LEET)}.com{after}" for before, word, after in PAIRS]
    assert [result.text for result in standard(texts)] == texts
    missed = [
        word
        for (_, word, _), found in zip(PAIRS, standard.matches(texts), strict=True)
        if word not in {match.term for match in found}
    ]
    assert len(missed) <= len(texts) / 10, missed

import pytest

from normalizer import WordListError
from normalizer.build.word_lists import read_kept, read_readings, read_terms


@pytest.fixture
def saved(tmp_path):
    def save(content):
        (tmp_path / "list.txt").write_bytes(content)
        return tmp_path / "list.txt"

    return save


@pytest.mark.parametrize(
    "content",
    [
        b"grift\nsnarblat\n",
        b"\xef\xbb\xbfSnarblat\r\n\r\n  grift \r\nGRIFT",
        b"grift\rsnarblat\r",
        "# ours\ngrift\nsnarblat\n".encode("utf-16"),
        b'"grift",,\n"snarblat",,\n',
        "grift\N{NO-BREAK SPACE}\nsnarblat\t\n".encode(),
    ],
)
def test_terms_read_the_same_however_they_were_saved(saved, content):
    assert read_terms(saved(content)) == ["grift", "snarblat"]


def test_kept_words_lose_only_the_punctuation_around_them(saved):
    assert read_kept(saved("Yahoo!\nmc-5t4b\nBjörk\n".encode())) == ["Björk", "Yahoo", "mc-5t4b"]


def test_readings_take_any_separator_and_a_leading_hash(saved):
    content = b"# a comment line\n# h\n|-|\tH\n0|,d\n"
    assert read_readings(saved(content)) == [("#", "h"), ("0|", "d"), ("|-|", "h")]


@pytest.mark.parametrize(
    ("read", "content", "message"),
    [
        (read_terms, b"fine\n\ntwo words\n", "line 3: 'two words' is not one word"),
        (read_terms, b"l33t\n", "line 1: .* letters from a to z"),
        (read_terms, b"fine\ncaf\xe9\n", "line 2: not UTF-8"),
        (read_kept, b"fine\n!!!\n", "line 2: '!!!' is not one word"),
        (read_readings, b"|-|\n", "line 1: .* a space and one letter"),
        (read_readings, b"123456789 a\n", "line 1: .* longer than 8"),
    ],
)
def test_error_names_its_line(saved, read, content, message):
    with pytest.raises(WordListError, match=message):
        read(saved(content))

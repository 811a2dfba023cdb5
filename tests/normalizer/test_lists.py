import pytest

from normalizer import WordListError
from normalizer.lists import read_aliases, read_categories, read_kept, read_readings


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
    assert list(read_categories(saved(content))) == ["grift", "snarblat"]


@pytest.mark.parametrize(
    "content",
    [
        "glorb coin, scam\nжмурь\n",
        'Term;Category\r\n"Glorb  coin";"Scam"\r\n;\r\nЖмурь;\r\n',
        "Our terms, May\n\ncategory\tadded\tterm\nscam\t2026-05-01\tglorb coin\n\t\tжмурь\n",
        "sep=;\nglorb coin;scam;;\nжмурь;;;\n",
    ],
)
def test_phrases_scripts_and_categories_however_they_were_saved(saved, content):
    assert read_categories(saved(content.encode())) == {"glorb coin": "scam", "жмурь": "custom"}


@pytest.mark.parametrize(
    "content",
    [
        b"unalive = kill\nh8=hate\n",
        b"alias,meaning\r\nUnalive,kill\r\nh8,hate\r\n",
        b'"unalive = kill",,\nh8 = hate,,\n',
    ],
)
def test_aliases_however_they_were_saved(saved, content):
    assert read_aliases(saved(content)) == {"h8": "hate", "unalive": "kill"}


def test_kept_words_lose_only_the_punctuation_around_them(saved):
    assert read_kept(saved("Yahoo!\nmc-5t4b\nBjörk\n".encode())) == ["Björk", "Yahoo", "mc-5t4b"]


def test_readings_take_any_separator_and_a_leading_hash(saved):
    content = b"# a comment line\n# h\n|-|\tH\n0|,d\n"
    assert read_readings(saved(content)) == [("#", "h"), ("0|", "d"), ("|-|", "h")]


@pytest.mark.parametrize(
    ("read", "content", "message"),
    [
        (read_categories, b"fine\n\nl33t\n", "line 3: 'l33t' is not a word or a phrase of letters"),
        (read_categories, b"one,two,three\n", "line 1: .* at most its category"),
        (read_categories, b"grift,scam\ngrift,spam\n", "line 2: 'grift' is listed above with 'scam'"),
        (read_categories, b"grift,<b>\n", "line 1: '<b>' is no category"),
        (read_aliases, b"unalive\n", "line 1: .* such as `unalive = kill`"),
        (read_categories, b"fine\ncaf\xe9\n", "line 2: not UTF-8"),
        (read_kept, b"fine\n!!!\n", "line 2: '!!!' is not one word"),
        (read_readings, b"|-|\n", "line 1: .* a space and one letter"),
        (read_readings, b"123456789 a\n", "line 1: .* longer than 8"),
    ],
)
def test_error_names_its_line(saved, read, content, message):
    with pytest.raises(WordListError, match=message):
        read(saved(content))

import json

import pytest

from stream.terminal import complain, printable, without_controls


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("café Привет 😀 [bold] \\", "café Привет 😀 [bold] \\"),
        ("a\x1b[2J\x9b\n\0", r"a\x1b[2J\x9b\n\x00"),
        ("a\N{ZERO WIDTH SPACE}\N{RIGHT-TO-LEFT OVERRIDE}\N{LINE SEPARATOR}", r"a\u200b\u202e\u2028"),
        ("\ud83d\N{TAG LATIN SMALL LETTER A}", r"\ud83d\U000e0061"),
    ],
)
def test_only_what_cannot_be_seen_is_spelled_out(text, shown):
    assert printable(text) == shown


def test_json_without_controls_has_the_same_value():
    raw = json.dumps(["\x9b2J \\\x85 ¡"], ensure_ascii=False).encode()
    assert json.loads(without_controls(raw)) == json.loads(raw)
    assert without_controls(raw).decode().isprintable()


def test_a_complaint_is_one_line_with_no_markup(capsys):
    complain("[/red] :smile:\n" + "long " * 50 + "end")
    assert capsys.readouterr().err == "atn: [/red] :smile:\\n" + "long " * 50 + "end\n"

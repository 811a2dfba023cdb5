"""Colours what the normalizer changed, on the text as typed and on the text as read."""

from collections.abc import Iterable

from rich.text import Text

from normalizer import Edit
from stream.terminal import printable

TYPED_STYLE = "bold red"
READ_STYLE = "bold green"


def highlight(original: str, edits: Iterable[Edit]) -> tuple[Text, Text]:
    typed, read = Text(), Text()
    position = 0
    for edit in edits:
        kept = printable(original[position : edit.start])
        typed.append(kept).append(printable(original[edit.start : edit.end]), TYPED_STYLE)
        read.append(kept).append(printable(edit.replacement), READ_STYLE)
        position = edit.end
    rest = printable(original[position:])
    return typed.append(rest), read.append(rest)

"""Shows people's text on a terminal as text, never as markup or escape codes."""

import re
import unicodedata

from rich.console import Console

stdout = Console(markup=False, emoji=False, highlight=False)
stderr = Console(markup=False, emoji=False, highlight=False, stderr=True)

# Controls, format characters, surrogates, private use, and line and paragraph separators.
UNSEEN_CATEGORIES = {"Cc", "Cf", "Cs", "Co", "Zl", "Zp"}
NOT_PLAIN_ASCII = re.compile(r"[^ -~]")
C1_CONTROLS = re.compile(rb"\xc2([\x80-\x9f])")


def printable(text: str) -> str:
    """`text` on one line, with each control or invisible character spelled out: `a\\u200bb`."""
    return NOT_PLAIN_ASCII.sub(_spell_if_unseen, text)


def without_controls(json: bytes) -> bytes:
    """The same JSON, with an escape for each control that JSON allows raw and a terminal may obey."""
    return C1_CONTROLS.sub(lambda control: b"\\u%04x" % ord(control[1]), json)


def complain(message: str) -> None:
    """One line on standard error, however narrow the terminal is."""
    stderr.print(f"atn: {printable(message)}", soft_wrap=True)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _spell_if_unseen(match: re.Match[str]) -> str:
    character = match[0]
    if unicodedata.category(character) in UNSEEN_CATEGORIES:
        return character.encode("unicode_escape").decode()
    return character

"""Prints what `atn discover` found: for a person, or as lines of a word list."""

from collections.abc import Sequence
from enum import StrEnum
from typing import TYPE_CHECKING

from rich.table import Table

from stream.terminal import printable, stdout

if TYPE_CHECKING:
    from normalizer.discovery import Candidate

SPELLINGS_SHOWN = 4
COMPANIONS_SHOWN = 3


class Style(StrEnum):
    TABLE = "table"
    TERMS = "terms"
    ALIASES = "aliases"


def show(candidates: Sequence["Candidate"], style: Style) -> None:
    if style is Style.TABLE:
        if candidates:
            stdout.print(_table(candidates))
        return
    for candidate in candidates:
        reading = printable(candidate.reading)
        # What a coded word means is for a person to say, and so are the letters behind a mask.
        line = f"{reading} = {reading}" if style is Style.ALIASES else reading
        stdout.print(f"# {candidate.posts:,} posts: {', '.join(_spellings(candidate))}", soft_wrap=True)
        stdout.print(line if _can_be_listed(candidate.reading, style) else f"# {line}", soft_wrap=True)


def _can_be_listed(reading: str, style: Style) -> bool:
    """A term is made of letters. An alias may be a number or an emoji too."""
    from emoji import is_emoji

    if reading.replace(" ", "").isalpha():
        return True
    return style is Style.ALIASES and (
        reading.replace(" ", "").isalnum() or (reading.isprintable() and is_emoji(reading))
    )


def _table(candidates: Sequence["Candidate"]) -> Table:
    has_baseline = candidates[0].expected is not None
    table = Table(box=None, pad_edge=False)
    table.add_column("reading", no_wrap=True)
    for heading in ("posts", "before")[: 1 + has_baseline]:
        table.add_column(heading, justify="right", no_wrap=True)
    table.add_column("spellings", no_wrap=True)
    table.add_column("examples", overflow="fold")
    for candidate in candidates:
        companions = [f"with {printable(other)}" for other in candidate.companions[:COMPANIONS_SHOWN]]
        table.add_row(
            printable(candidate.reading),
            f"{candidate.posts:,}",
            *[f"{candidate.expected or 0:,.0f}"][:has_baseline],
            "\n".join([*_spellings(candidate), *companions]),
            "\n".join(map(printable, candidate.examples)),
        )
    return table


def _spellings(candidate: "Candidate") -> list[str]:
    shown = [f"{printable(typed)} ({count:,})" for typed, count in candidate.spellings[:SPELLINGS_SHOWN]]
    rest = len(candidate.spellings) - len(shown)
    return [*shown, f"and {rest} more"] if rest else shown or [printable(candidate.reading)]

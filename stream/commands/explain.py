"""`atn explain`: why one text is read the way it is."""

import unicodedata
from typing import Annotated

import typer
from rich.table import Column, Table
from rich.text import Text

from normalizer import Match, Result
from stream.commands.support import options
from stream.commands.support.kafka_options import ConfigOption, MinConfidenceOption
from stream.highlight import READ_STYLE, TYPED_STYLE, highlight
from stream.terminal import printable, stdout


def explain(
    words: Annotated[list[str], typer.Argument(metavar="TEXT", help="A post. Quote it to keep its spacing.")],
    config: ConfigOption = None,
    model: options.ModelOption = None,
    profile: options.ProfileOption = None,
    disable: options.DisableOption = None,
    enable: options.EnableOption = None,
    max_length: options.MaxLengthOption = None,
    min_confidence: MinConfidenceOption = None,
    lists: options.ListsOption = None,
    matches: options.MatchesOption = None,
) -> None:
    """Show each edit to a text, the defenses that made it, and its confidence."""
    text = " ".join(words)
    settings = options.load_without_kafka(
        config,
        model=model,
        profile=profile,
        disable=disable,
        enable=enable,
        max_length=max_length,
        min_confidence=min_confidence,
        lists=lists,
        include_matches=matches,
    )
    normalizer = options.load_model(settings)
    (result,) = normalizer([text])
    edits = result.edits
    for label, line in zip(("typed  ", "read   "), highlight(text, edits), strict=True):
        stdout.print(Text.assemble((label, "dim"), line), soft_wrap=True)
    stdout.print()
    stdout.print(_table(text, result) if edits else "No defense changes this text.")
    if result.too_long:
        stdout.print("It is too long or too crowded for word repair to read it all; see --max-length.")
    if settings.include_matches:
        (found,) = normalizer.matches([text], {0: result} if result.changed else {})
        stdout.print()
        stdout.print(_matches(text, found) if found else "It holds no listed term.")


def _matches(text: str, found: tuple[Match, ...]) -> Table:
    table = Table(
        "position",
        "typed",
        "term",
        "category",
        "how",
        "confidence",
        box=None,
        pad_edge=False,
        header_style="dim",
    )
    for term, category, start, end, how, confidence in found:
        table.add_row(
            f"{start}:{end}",
            _quoted(text[start:end]),
            _quoted(term),
            Text(category),
            how,
            f"{confidence:.3f}",
        )
    return table


def _table(text: str, result: Result) -> Table:
    table = Table(
        Column("position", no_wrap=True),
        Column("typed", style=TYPED_STYLE, overflow="fold"),
        Column("read", style=READ_STYLE, overflow="fold"),
        Column("defenses", overflow="fold"),
        Column("confidence", no_wrap=True),
        box=None,
        pad_edge=False,
        header_style="dim",
    )
    for (start, end, replacement, defenses), confidence in zip(result.edits, result.confidences, strict=True):
        table.add_row(
            f"{start}:{end}",
            _quoted(text[start:end]),
            _quoted(replacement),
            ", ".join(defenses),
            f"{confidence:.3f}",
        )
    return table


def _quoted(piece: str) -> Text:
    # A mark with no letter before it would sit on the quote.
    if piece and unicodedata.category(piece[0]).startswith("M"):
        return Text(f'"{piece.encode("unicode_escape").decode()}"')
    return Text(f'"{printable(piece)}"')

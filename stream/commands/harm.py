"""`atn harm`: what the model does to posts that are known to be honest."""

from pathlib import Path
from typing import Annotated

import typer
from rich.text import Text

from normalizer.evaluation.harm import Harm
from stream.commands.support import options
from stream.commands.support.kafka_options import MinConfidenceOption
from stream.commands.support.lines import LineReader
from stream.commands.support.posts import read_texts
from stream.errors import StreamError
from stream.highlight import highlight
from stream.hosting import loading
from stream.terminal import counted, stdout


def harm(
    file: Annotated[
        Path | None,
        typer.Argument(metavar="FILE", help="Honest posts, as JSON Lines. The default is standard input."),
    ] = None,
    plain: options.PlainOption = False,
    text_fields: options.TextFieldsOption = None,
    show: Annotated[int, typer.Option(min=0, metavar="N", help="How many of the worst posts to show.")] = 10,
    model: options.ModelOption = None,
    profile: options.ProfileOption = None,
    disable: options.DisableOption = None,
    enable: options.EnableOption = None,
    min_confidence: MinConfidenceOption = None,
) -> None:
    """Count the honest posts that change and those that gain a sensitive term, and show the worst."""
    reader, found = LineReader(plain, text_fields or "text"), Harm(most_examples=show)
    normalizer = loading.load_normalizer(model, profile, disable, enable, min_confidence=min_confidence)
    for texts in read_texts(file, reader):
        found.add(normalizer, texts)
    status = reader.sum_up()
    if not found.posts:
        raise StreamError("there are no posts to measure")

    for post in found.worst:
        for label, line in zip(("typed  ", "read   "), highlight(post.text, post.edits), strict=True):
            stdout.print(Text.assemble((label, "dim"), line), soft_wrap=True)
        stdout.print()
    stdout.print(
        f"{counted(found.posts, 'post')}: {found.changed:,} changed ({found.percent_changed:.2f}%), "
        f"{found.gained_term:,} gain a term ({found.gained_in_ten_thousand:.1f} in 10,000)",
        soft_wrap=True,
    )
    raise typer.Exit(status)

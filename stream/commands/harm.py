"""`atn harm`: what the model does to posts that are known to be honest."""

from pathlib import Path
from typing import Annotated

import typer
from rich.text import Text

from normalizer import ModelError
from normalizer.evaluation.harm import Harm
from stream.commands.support import options
from stream.commands.support.kafka_options import ConfigOption, MinConfidenceOption
from stream.errors import StreamError
from stream.highlight import highlight
from stream.terminal import complain, counted, stdout


def harm(
    file: Annotated[
        Path | None,
        typer.Argument(
            metavar="FILE", help=f"Honest posts. {options.POSTS_HELP} The default is standard input."
        ),
    ] = None,
    format: options.FormatOption = None,
    plain: options.PlainOption = False,
    text_fields: options.TextFieldsOption = None,
    html_fields: options.HtmlFieldsOption = None,
    markdown_fields: options.MarkdownFieldsOption = None,
    name_fields: options.NameFieldsOption = None,
    show: Annotated[int, typer.Option(min=0, metavar="N", help="How many of the worst posts to show.")] = 10,
    config: ConfigOption = None,
    model: options.ModelOption = None,
    lists: options.ListsOption = None,
    profile: options.ProfileOption = None,
    disable: options.DisableOption = None,
    enable: options.EnableOption = None,
    max_length: options.MaxLengthOption = None,
    min_confidence: MinConfidenceOption = None,
) -> None:
    """Count the honest posts that change, gain a term or have a suspected match, and show the worst."""
    from stream.commands.support.posts import open_posts

    settings = options.load_without_kafka(
        config,
        plain,
        text_fields=text_fields,
        html_fields=html_fields,
        markdown_fields=markdown_fields,
        name_fields=name_fields,
        model=model,
        lists=lists,
        profile=profile,
        disable=disable,
        enable=enable,
        max_length=max_length,
        min_confidence=min_confidence,
    )
    with open_posts(file, settings, plain, format) as posts:
        normalizer = options.load_model(settings)
        found = Harm(most_examples=show)
        try:
            normalizer.matches([])
            found.suspected = 0
        except ModelError as error:
            complain(f"suspected matches are not counted: {error}")
        for texts, names in posts.texts_and_names():
            found.add(normalizer, texts)
            if names:
                found.add(normalizer, names, names=True)
    status = posts.reader.sum_up()
    if not found.posts:
        raise StreamError("there are no posts to measure")

    for post in found.worst:
        for label, line in zip(("typed  ", "read   "), highlight(post.text, post.edits), strict=True):
            stdout.print(Text.assemble((label, "dim"), line), soft_wrap=True)
        stdout.print()
    if found.suspected is not None:
        stdout.print(f"{found.suspected:,} with a suspected match ({found.percent_suspected:.2f}%)")
    stdout.print(
        f"{counted(found.posts, 'post')}: {found.changed:,} changed ({found.percent_changed:.2f}%), "
        f"{found.gained_term:,} gain a term ({found.gained_in_ten_thousand:.1f} in 10,000)",
        soft_wrap=True,
    )
    raise typer.Exit(status)

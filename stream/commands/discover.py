"""`atn discover`: the words in a sample of posts that look disguised and that the model does not read."""

from pathlib import Path
from typing import Annotated, Any

import typer

from stream.commands.support import options
from stream.commands.support.candidates import Style, show
from stream.commands.support.files import InputError
from stream.commands.support.formats import format_of
from stream.commands.support.kafka_options import (
    BrokersOption,
    ConfigOption,
    InputTopicOption,
    MinConfidenceOption,
)
from stream.terminal import counted, stderr


def discover(
    file: Annotated[
        Path | None,
        typer.Argument(
            metavar="FILE", help=f"{options.POSTS_HELP} - is standard input. The default is the input topic."
        ),
    ] = None,
    baseline: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Earlier posts. Ranks the words, pairs and emoji that have risen since."
        ),
    ] = None,
    sample: options.SampleOption = options.DEFAULT_SAMPLE,
    top: Annotated[int, typer.Option(min=1, metavar="N", help="How many candidates to show.")] = 20,
    min_posts: Annotated[int, typer.Option(min=1, metavar="N", help="Leave out words in fewer posts.")] = 3,
    format: Annotated[
        Style, typer.Option(help="A table for people, or lines for terms.txt or aliases.txt.")
    ] = Style.TABLE,
    input_format: options.InputFormatOption = None,
    plain: options.PlainOption = False,
    text_fields: options.TextFieldsOption = None,
    html_fields: options.HtmlFieldsOption = None,
    markdown_fields: options.MarkdownFieldsOption = None,
    brokers: BrokersOption = None,
    input_topic: InputTopicOption = None,
    config: ConfigOption = None,
    model: options.ModelOption = None,
    lists: options.ListsOption = None,
    profile: options.ProfileOption = None,
    disable: options.DisableOption = None,
    enable: options.EnableOption = None,
    max_length: options.MaxLengthOption = None,
    min_confidence: MinConfidenceOption = None,
) -> None:
    """Rank what the model does not read: words that look like disguises, or what has risen since a baseline.

    From a topic, it joins no group and commits nothing.
    """
    from normalizer.discovery import Tally, rank
    from stream.commands.support.posts import Posts, open_posts
    from stream.commands.support.topic_posts import open_topics

    flags: dict[str, Any] = {
        "text_fields": text_fields,
        "html_fields": html_fields,
        "markdown_fields": markdown_fields,
        "model": model,
        "lists": lists,
        "profile": profile,
        "disable": disable,
        "enable": enable,
        "max_length": max_length,
        "min_confidence": min_confidence,
    }
    settings = options.load_without_kafka(config, plain, **flags)
    statuses: list[int] = []

    def count(posts: Posts, source: object) -> Tally:
        tally = Tally(normalizer, plain_too=baseline is not None)
        for texts in posts.texts():
            tally.add(texts)
        statuses.append(posts.reader.sum_up())
        if not tally.posts:
            raise InputError(
                f"no text was found in {source}; see --text-fields, or --plain for lines of text"
            )
        return tally

    if file is None:
        opened = open_topics(config, sample, brokers=brokers, input_topic=input_topic, **flags)
    else:
        opened = open_posts(file, settings, plain, input_format)
    with opened as posts:
        normalizer = options.load_model(settings)
        earlier = None
        if baseline is not None:
            with open_posts(baseline, settings, plain, format_of(baseline) or input_format) as earlier_posts:
                earlier = count(earlier_posts, baseline)
        tally = count(posts, file)

    candidates = rank(tally, earlier, min_posts)
    show(candidates[:top], format)
    stderr.print(f"{counted(len(candidates), 'candidate')} in {counted(tally.posts, 'text')}")
    raise typer.Exit(max(statuses))

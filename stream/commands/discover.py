"""`atn discover`: the words in a sample of posts that look disguised and that the model does not read."""

from pathlib import Path
from typing import Annotated

import typer

from stream.commands.support import options
from stream.commands.support.candidates import Style, show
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
            metavar="FILE", help="JSON Lines, or - for standard input. The default is the input topic."
        ),
    ] = None,
    baseline: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Earlier posts. Ranks what has grown frequent since.")
    ] = None,
    sample: Annotated[
        int, typer.Option(min=1, metavar="N", help="How many of each topic's newest records to read.")
    ] = 100_000,
    top: Annotated[int, typer.Option(min=1, metavar="N", help="How many words to show.")] = 20,
    min_posts: Annotated[int, typer.Option(min=1, metavar="N", help="Leave out words in fewer posts.")] = 3,
    format: Annotated[
        Style, typer.Option(help="A table for people, or lines for `atn build --terms` or `--aliases`.")
    ] = Style.TABLE,
    plain: options.PlainOption = False,
    text_fields: options.TextFieldsOption = None,
    html_fields: options.HtmlFieldsOption = None,
    markdown_fields: options.MarkdownFieldsOption = None,
    brokers: BrokersOption = None,
    input_topic: InputTopicOption = None,
    config: ConfigOption = None,
    model: options.ModelOption = None,
    profile: options.ProfileOption = None,
    disable: options.DisableOption = None,
    enable: options.EnableOption = None,
    min_confidence: MinConfidenceOption = None,
) -> None:
    """Rank the words that look like disguises and that the model does not read.

    From a topic, it joins no group and commits nothing.
    """
    from normalizer.discovery import Tally, rank
    from stream.commands.support.samples import texts_of_file, texts_of_topics
    from stream.settings import Settings, load

    flags = {
        "text_fields": text_fields,
        "html_fields": html_fields,
        "markdown_fields": markdown_fields,
        "model": model,
        "profile": profile,
        "disable": disable,
        "enable": enable,
        "min_confidence": min_confidence,
    }
    settings = options.load_without_kafka(config, plain, **flags)
    if file is None:
        batches = texts_of_topics(
            load(Settings, config, brokers=brokers, input_topic=input_topic, **flags), sample
        )
    else:
        batches = texts_of_file(file, settings, plain)

    normalizer = options.load_model(settings)
    earlier = None
    if baseline is not None:
        earlier = Tally(normalizer)
        for texts in texts_of_file(baseline, settings, plain):
            earlier.add(texts)
    tally = Tally(normalizer)
    for texts in batches:
        tally.add(texts)

    candidates = rank(tally, earlier, min_posts)
    show(candidates[:top], format)
    stderr.print(f"{counted(len(candidates), 'candidate')} in {counted(tally.posts, 'text')}")

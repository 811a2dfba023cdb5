"""`atn check`."""

import typer

from stream.commands.support import kafka_options as flags
from stream.commands.support.options import (
    HtmlFieldsOption,
    ListsOption,
    MarkdownFieldsOption,
    ModelOption,
    NameFieldsOption,
)
from stream.terminal import printable, stdout

STYLES = {"ok": "green", "warn": "yellow", "FAIL": "bold red", "skip": "dim"}


def check(
    brokers: flags.BrokersOption = None,
    input_topic: flags.InputTopicOption = None,
    output_topic: flags.OutputTopicOption = None,
    dead_letter_topic: flags.DeadLetterTopicOption = None,
    group_id: flags.GroupOption = None,
    model: ModelOption = None,
    text_fields: flags.TextFieldsFlag = None,
    html_fields: HtmlFieldsOption = None,
    markdown_fields: MarkdownFieldsOption = None,
    value_format: flags.ValueFormatOption = None,
    name_fields: NameFieldsOption = None,
    lists: ListsOption = None,
    config: flags.ConfigOption = None,
) -> None:
    """Test the settings, connection, topics, rights, text fields and model, and say how to fix what fails.

    It writes no record or offset, and does not disturb running workers. The exit status is 1 if a test fails.
    """
    from stream.commands.support.checks import run_checks

    failed = False
    for verdict, subject, detail in run_checks(
        brokers=brokers,
        input_topic=input_topic,
        output_topic=output_topic,
        dead_letter_topic=dead_letter_topic,
        group_id=group_id,
        model=model,
        text_fields=text_fields,
        html_fields=html_fields,
        markdown_fields=markdown_fields,
        value_format=value_format,
        name_fields=name_fields,
        lists=lists,
        config=config,
    ):
        stdout.print(f"{verdict:<4}", style=STYLES[verdict], end="  ")
        stdout.print(f"{subject:<12}  {printable(detail)}", soft_wrap=True)
        failed |= verdict == "FAIL"
    raise typer.Exit(int(failed))

"""`atn worker`."""

from typing import Annotated

import typer

from stream.commands.kafka_options import (
    BrokersOption,
    DeadLetterTopicOption,
    GroupOption,
    HttpHostOption,
    HttpPortOption,
    InputTopicOption,
    OutputTopicOption,
)
from stream.commands.options import DisableOption, EnableOption, ModelOption, ProfileOption


def worker(
    brokers: BrokersOption = None,
    input_topic: InputTopicOption = None,
    output_topic: OutputTopicOption = None,
    dead_letter_topic: DeadLetterTopicOption = None,
    group_id: GroupOption = None,
    text_fields: Annotated[
        str | None, typer.Option(metavar="PATHS", help="Dotted paths of the texts, comma-separated.")
    ] = None,
    model: ModelOption = None,
    profile: ProfileOption = None,
    disable: DisableOption = None,
    enable: EnableOption = None,
    http_host: HttpHostOption = None,
    http_port: HttpPortOption = None,
) -> None:
    """Normalize the posts of one topic into another, until stopped.

    A flag overrides the ATN_* variable of its name. docs/settings.md lists every setting.
    """
    from stream.settings import load_settings
    from stream.worker.startup import run_worker

    run_worker(
        load_settings(
            brokers=brokers,
            input_topic=input_topic,
            output_topic=output_topic,
            dead_letter_topic=dead_letter_topic,
            group_id=group_id,
            text_fields=text_fields,
            model=model,
            profile=profile,
            disable=disable,
            enable=enable,
            http_host=http_host,
            http_port=http_port,
        )
    )

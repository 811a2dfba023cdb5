"""`atn worker`."""

from typing import Annotated

import typer

from stream.commands.options import DisableOption, EnableOption, ModelOption, ProfileOption


def worker(
    brokers: Annotated[
        str | None, typer.Option(metavar="HOST:PORT", help="Brokers to connect to, comma-separated.")
    ] = None,
    input_topic: Annotated[str | None, typer.Option(metavar="TOPIC", help="Where posts are read.")] = None,
    output_topic: Annotated[str | None, typer.Option(metavar="TOPIC", help="Where they are written.")] = None,
    dead_letter_topic: Annotated[
        str | None, typer.Option(metavar="TOPIC", help="Where records go that cannot be forwarded.")
    ] = None,
    group_id: Annotated[
        str | None, typer.Option(metavar="NAME", help="Workers of one group share the partitions.")
    ] = None,
    text_fields: Annotated[
        str | None, typer.Option(metavar="PATHS", help="Dotted paths of the texts, comma-separated.")
    ] = None,
    model: ModelOption = None,
    profile: ProfileOption = None,
    disable: DisableOption = None,
    enable: EnableOption = None,
    http_host: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Serves /metrics, /healthz and /readyz.")
    ] = None,
    http_port: Annotated[int | None, typer.Option(metavar="PORT", help="0 picks a free port.")] = None,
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

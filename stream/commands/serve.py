"""`atn serve`."""

from stream.commands.support import options
from stream.commands.support.kafka_options import (
    ConfigOption,
    HttpHostOption,
    HttpPortOption,
    MinConfidenceOption,
)


def serve(
    http_host: HttpHostOption = None,
    http_port: HttpPortOption = None,
    text_fields: options.TextFieldsOption = None,
    html_fields: options.HtmlFieldsOption = None,
    markdown_fields: options.MarkdownFieldsOption = None,
    name_fields: options.NameFieldsOption = None,
    output_mode: options.OutputModeOption = None,
    edits: options.EditsOption = None,
    signals: options.SignalsOption = None,
    matches: options.MatchesOption = None,
    config: ConfigOption = None,
    model: options.ModelOption = None,
    lists: options.ListsOption = None,
    profile: options.ProfileOption = None,
    disable: options.DisableOption = None,
    enable: options.EnableOption = None,
    min_confidence: MinConfidenceOption = None,
) -> None:
    """Answer POST /normalize with what the worker would publish, until stopped.

    It reads the worker's ATN_* variables, and a flag overrides the one of its name.
    """
    from stream.service.startup import run_service

    run_service(
        options.load_without_kafka(
            config,
            http_host=http_host,
            http_port=http_port,
            text_fields=text_fields,
            html_fields=html_fields,
            markdown_fields=markdown_fields,
            name_fields=name_fields,
            output_mode=output_mode,
            include_edits=edits,
            include_signals=signals,
            include_matches=matches,
            model=model,
            lists=lists,
            profile=profile,
            disable=disable,
            enable=enable,
            min_confidence=min_confidence,
        )
    )

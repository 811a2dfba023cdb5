"""`atn worker`."""

from stream.commands.support.kafka_options import (
    BrokersOption,
    ConfigOption,
    DeadLetterTopicOption,
    GroupOption,
    HttpHostOption,
    HttpPortOption,
    InputTopicOption,
    MinConfidenceOption,
    OutputTopicOption,
    TextFieldsFlag,
    ValueFormatOption,
)
from stream.commands.support.options import (
    DisableOption,
    EnableOption,
    HtmlFieldsOption,
    ListsOption,
    MarkdownFieldsOption,
    MatchesOption,
    ModelOption,
    NameFieldsOption,
    OutputModeOption,
    ProfileOption,
)


def worker(
    brokers: BrokersOption = None,
    input_topic: InputTopicOption = None,
    output_topic: OutputTopicOption = None,
    dead_letter_topic: DeadLetterTopicOption = None,
    group_id: GroupOption = None,
    text_fields: TextFieldsFlag = None,
    html_fields: HtmlFieldsOption = None,
    markdown_fields: MarkdownFieldsOption = None,
    output_mode: OutputModeOption = None,
    value_format: ValueFormatOption = None,
    model: ModelOption = None,
    profile: ProfileOption = None,
    disable: DisableOption = None,
    enable: EnableOption = None,
    http_host: HttpHostOption = None,
    http_port: HttpPortOption = None,
    min_confidence: MinConfidenceOption = None,
    name_fields: NameFieldsOption = None,
    matches: MatchesOption = None,
    lists: ListsOption = None,
    config: ConfigOption = None,
) -> None:
    """Normalize the posts of the input topics into the output topic, until stopped.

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
            html_fields=html_fields,
            markdown_fields=markdown_fields,
            output_mode=output_mode,
            value_format=value_format,
            model=model,
            profile=profile,
            disable=disable,
            enable=enable,
            http_host=http_host,
            http_port=http_port,
            min_confidence=min_confidence,
            name_fields=name_fields,
            include_matches=matches,
            lists=lists,
            config=config,
        )
    )

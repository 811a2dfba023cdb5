"""Flags of the commands that talk to Kafka. One that is not given leaves its ATN_* variable in force."""

from pathlib import Path
from typing import Annotated

import typer

BrokersOption = Annotated[
    str | None, typer.Option(metavar="HOST:PORT", help="Brokers to connect to, comma-separated.")
]
InputTopicOption = Annotated[
    str | None, typer.Option(metavar="TOPIC", help="Where workers read posts. Several are comma-separated.")
]
OutputTopicOption = Annotated[str | None, typer.Option(metavar="TOPIC", help="Where workers write them.")]
DeadLetterTopicOption = Annotated[
    str | None, typer.Option(metavar="TOPIC", help="Where records go that cannot be forwarded.")
]
GroupOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="Workers of one group share the partitions.")
]
HttpHostOption = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Where /metrics is served.")]
HttpPortOption = Annotated[int | None, typer.Option(metavar="PORT", help="0 picks a free port.")]
ConfigOption = Annotated[
    Path | None,
    typer.Option(
        envvar="ATN_CONFIG", metavar="FILE", help="Settings in TOML. Variables and flags override them."
    ),
]
MinConfidenceOption = Annotated[
    float | None,
    typer.Option(
        envvar="ATN_MIN_CONFIDENCE",
        metavar="0..1",
        help="Make no repair that is less sure. The default is the model's own.",
    ),
]
TextFieldsFlag = Annotated[
    str | None, typer.Option(metavar="PATHS", help="Paths of the texts, comma-separated.")
]
ValueFormatOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="json, string or schema-registry.")
]

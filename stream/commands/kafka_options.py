"""Flags of the commands that talk to Kafka. One that is not given leaves its ATN_* variable in force."""

from typing import Annotated

import typer

BrokersOption = Annotated[
    str | None, typer.Option(metavar="HOST:PORT", help="Brokers to connect to, comma-separated.")
]
InputTopicOption = Annotated[str | None, typer.Option(metavar="TOPIC", help="Where workers read posts.")]
OutputTopicOption = Annotated[str | None, typer.Option(metavar="TOPIC", help="Where workers write them.")]
DeadLetterTopicOption = Annotated[
    str | None, typer.Option(metavar="TOPIC", help="Where records go that cannot be forwarded.")
]
GroupOption = Annotated[
    str | None, typer.Option(metavar="NAME", help="Workers of one group share the partitions.")
]
HttpHostOption = Annotated[str | None, typer.Option(metavar="ADDRESS", help="Where /metrics is served.")]
HttpPortOption = Annotated[int | None, typer.Option(metavar="PORT", help="0 picks a free port.")]

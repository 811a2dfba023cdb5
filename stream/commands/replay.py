"""`atn replay`."""

from typing import Annotated

import typer

from stream.commands.support.kafka_options import (
    BrokersOption,
    ConfigOption,
    DeadLetterTopicOption,
    GroupOption,
    InputTopicOption,
)
from stream.terminal import complain, counted, printable, stdout


def replay(
    reason: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only this atn.error.reason. The others wait.")
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Count by reason, and send nothing.")] = False,
    again: Annotated[bool, typer.Option("--again", help="Include what earlier replays have sent.")] = False,
    brokers: BrokersOption = None,
    input_topic: InputTopicOption = None,
    dead_letter_topic: DeadLetterTopicOption = None,
    group_id: GroupOption = None,
    config: ConfigOption = None,
) -> None:
    """Send dead letters back to the input topic that each came from, once their cause is fixed.

    It sends those that are there now and were not sent before, and ends. If one cannot be sent, the rest
    go on and the exit status is 1.
    """
    from stream.kafka.replay import Replay
    from stream.settings import load_settings

    settings = load_settings(
        config=config,
        brokers=brokers,
        input_topic=input_topic,
        dead_letter_topic=dead_letter_topic,
        group_id=group_id,
    )
    tally = Replay(settings, reason, complain).run(again=again, dry_run=dry_run)
    for name, count in tally.by_reason.most_common():
        stdout.print(f"{count:>9,}  {printable(name)}")
    stdout.print(
        f"{'Would send' if dry_run else 'Sent'} {counted(tally.sent, 'dead letter')} "
        f"from {settings.dead_letter_topic} to {settings.input_topic}.",
        soft_wrap=True,
    )
    if reason is not None and not tally.by_reason:
        complain(f"no waiting letter has the reason {reason!r}; --dry-run alone lists the reasons")
    if tally.from_other_topics:
        complain(
            f"passed over {counted(tally.from_other_topics, 'record')} that did not come from "
            f"{settings.input_topic}; to send them, give their topic as --input-topic, and --again"
        )
    if tally.failed:
        complain(f"{counted(tally.failed, 'dead letter')} not sent; --again tries once more, with all others")
        raise typer.Exit(1)

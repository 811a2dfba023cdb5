"""`atn backfill`."""

import os
import signal
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing
from typing import TYPE_CHECKING, Annotated

import typer

from stream.commands.support import kafka_options as flags
from stream.commands.support import options
from stream.commands.support.compaction import CompactedOption
from stream.commands.support.files import progress_bar
from stream.errors import StreamError
from stream.terminal import complain, counted, stderr, stdout

if TYPE_CHECKING:
    from stream.history.backfill import Tally
    from stream.history.span import Progress, Span

# On a machine that it shares with a worker, live posts come first.
NICENESS = 10
# Between the lines that stand for the progress bar where there is no terminal.
REPORT_SECONDS = 10.0


def backfill(
    since: Annotated[
        str, typer.Option("--from", metavar="TIME", help="An ISO time, or how long ago: 90m, 1h, 2d.")
    ],
    until: Annotated[str | None, typer.Option(metavar="TIME", help="The same. The default is now.")] = None,
    rate: Annotated[
        float | None, typer.Option(min=0.01, metavar="N", help="At most N posts a second.")
    ] = None,
    again: Annotated[
        bool, typer.Option("--again", help="Begin anew, even if this backfill was begun or done before.")
    ] = False,
    compacted: CompactedOption = None,
    brokers: flags.BrokersOption = None,
    input_topic: flags.InputTopicOption = None,
    output_topic: flags.OutputTopicOption = None,
    dead_letter_topic: flags.DeadLetterTopicOption = None,
    group_id: flags.GroupOption = None,
    text_fields: flags.TextFieldsFlag = None,
    html_fields: options.HtmlFieldsOption = None,
    markdown_fields: options.MarkdownFieldsOption = None,
    output_mode: options.OutputModeOption = None,
    value_format: flags.ValueFormatOption = None,
    model: options.ModelOption = None,
    profile: options.ProfileOption = None,
    disable: options.DisableOption = None,
    enable: options.EnableOption = None,
    min_confidence: flags.MinConfidenceOption = None,
    name_fields: options.NameFieldsOption = None,
    matches: options.MatchesOption = None,
    lists: options.ListsOption = None,
    config: flags.ConfigOption = None,
) -> None:
    """Normalize a span of the input again, beside the live workers, and end.

    Give it the workers' settings. The same command goes on where it was stopped. It leaves out a
    post that was deleted or replaced since.
    """
    from stream.history.backfill import Backfill, group_for
    from stream.history.forwarder import Forwarder
    from stream.history.log import Log
    from stream.history.span import Progress, Span
    from stream.history.successors import any_is_compacted
    from stream.hosting import process
    from stream.kafka.admin import require_topics
    from stream.settings import load_settings

    span = Span.parse(since, until)
    settings = load_settings(
        config=config,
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
        min_confidence=min_confidence,
        name_fields=name_fields,
        include_matches=matches,
        lists=lists,
    )
    process.begin(settings)
    # A backfill that is stopped has not succeeded.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    settings.require_room_to_keep_partitions(require_topics(settings, settings.topics))
    is_compacted = {
        topic: any_is_compacted(settings, topic, settings.output_topic) if compacted is None else compacted
        for topic in settings.input_topics
    }
    with ExitStack() as cleanup:
        forwarder = cleanup.enter_context(closing(Forwarder(settings)))
        group = group_for(settings, forwarder.model.model_id, since, until)
        topics = [
            Progress(cleanup.enter_context(closing(Log(settings, topic, group))), group)
            for topic in settings.input_topics
        ]
        if (chosen := _announce(span, None if again else topics[0].span, topics)) is None:
            return
        os.nice(NICENESS)
        run = Backfill(forwarder, chosen, settings.batch_size, rate)
        try:
            _follow(cleanup.enter_context(closing(run.run(topics, is_compacted))), run.tally)
        except KeyboardInterrupt:
            raise StreamError("stopped before the end; the same command goes on from here") from None
        finally:
            _sum_up(run.tally, settings.output_topic)


def _announce(asked: "Span", earlier: "Span | None", topics: list["Progress"]) -> "Span | None":
    """The span to read, if any."""
    if earlier and any(each.span != earlier or any(each.left.values()) for each in topics):
        _say(f"Going on with the backfill {earlier.name}, {earlier}; --again begins anew.")
        return earlier
    if earlier and earlier.until is not None and (earlier.since, earlier.until) == (asked.since, asked.until):
        _say(f"The backfill {earlier.name}, {earlier}, is done; --again does it once more.")
        return None
    _say(f"Beginning the backfill {asked.name}, {asked}.")
    return asked


def _follow(batches: Iterator[None], tally: "Tally") -> None:
    reported_at = time.monotonic()
    with progress_bar("posts", 100, is_wanted=True) as show:
        for _ in batches:
            percent = 100 * tally.done // max(1, tally.total)
            show(tally.written, percent)
            if not stderr.is_terminal and time.monotonic() - reported_at >= REPORT_SECONDS:
                reported_at = time.monotonic()
                complain(f"{percent}%, {counted(tally.written, 'post')} written")


def _sum_up(tally: "Tally", topic: str) -> None:
    _say(f"Wrote {counted(tally.written, 'post')} to {topic}.")
    for ending, count in sorted(tally.ended.items()):
        _say(f"Left out {count:,}: {ending} since.")
    for reason, count in tally.unreadable.most_common():
        _say(f"Left out {count:,}: would be a dead letter, for {reason}.")


def _say(line: str) -> None:
    stdout.print(line, soft_wrap=True)

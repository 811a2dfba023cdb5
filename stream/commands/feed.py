"""`atn feed`."""

import itertools
import signal
import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from stream.commands.support import kafka_options as flags
from stream.commands.support import piped
from stream.commands.support.options import PlainOption
from stream.errors import StreamError
from stream.terminal import complain, counted, stdout

# Enough to see on a dashboard, and to reach every partition.
DEFAULT_SAMPLES = 1000
# So that an endless feed is a trickle unless more is asked for.
ENDLESS_RATE = 100.0
# A sleep costs more than a post, so at high rates posts go in bursts this long.
SHORTEST_SLEEP_SECONDS = 0.005
# After a pause of the input, at most this many seconds' worth of posts go at once.
LONGEST_BURST_SECONDS = 1.0


def feed(
    file: Annotated[
        Path | None,
        typer.Argument(
            metavar="[FILE]", help="JSON Lines. The default is piped input, or else sample posts."
        ),
    ] = None,
    plain: PlainOption = False,
    key_field: Annotated[
        str | None, typer.Option(metavar="PATH", help="The dotted path of the field that is a record's key.")
    ] = None,
    count: Annotated[
        int | None, typer.Option(min=1, metavar="N", help="Send the input's first N, or N sample posts.")
    ] = None,
    samples: Annotated[
        bool, typer.Option("--samples", help="Send sample posts, and do not look at standard input.")
    ] = False,
    forever: Annotated[bool, typer.Option("--forever", help="Send sample posts until stopped.")] = False,
    rate: Annotated[
        float | None, typer.Option(min=0.01, metavar="N", help="At most N posts a second.")
    ] = None,
    brokers: flags.BrokersOption = None,
    input_topic: flags.InputTopicOption = None,
    config: flags.ConfigOption = None,
) -> None:
    """Send a file of posts, or sample traffic, to the input topic, or the first of several.

    A bad line is reported by its number and left out. The rest go on, and the exit status is 1.
    """
    from stream.commands.support.traffic import file_posts, sample_posts
    from stream.kafka.sender import Sender
    from stream.settings import load_settings

    if forever and (file or count):
        raise typer.BadParameter("--forever sends sample posts without end, so it takes no FILE or --count")
    if samples and file:
        raise typer.BadParameter("--samples takes no FILE")
    may_have_input = not samples and piped.is_open()
    # With --count, input that turns out to be empty is none, as a script or a container often leaves it.
    from_file = file is not None or (may_have_input and not forever and (not count or piped.has_data()))
    if (plain or key_field) and not from_file:
        raise typer.BadParameter("--plain and --key-field describe a FILE; give one, or - for standard input")
    settings = load_settings(brokers=brokers, input_topic=input_topic, config=config)
    topic = settings.input_topics[0]
    left_out = 0

    def leave_out(label: str, reason: str) -> None:
        nonlocal left_out
        left_out += 1
        complain(f"{label}: {reason}")

    if from_file:
        posts = file_posts(file, plain, key_field, settings.text_fields[0], leave_out)
    else:
        posts = sample_posts(settings.text_fields[0])
        if may_have_input and forever:
            posts = piped.until_data_comes(posts)
        count, rate = (None, rate or ENDLESS_RATE) if forever else (count or DEFAULT_SAMPLES, rate)
    sender = Sender(settings, topic, leave_out)
    # As a container's first process, it would otherwise ignore SIGTERM.
    usual_handler = signal.signal(signal.SIGTERM, signal.default_int_handler)
    finished = forever
    try:
        with suppress(KeyboardInterrupt):
            for post, _ in zip(itertools.islice(posts, count), _paced(rate), strict=False):
                sender.send(post.label, post.value, post.key)
            finished = True
    finally:
        signal.signal(signal.SIGTERM, usual_handler)
        # Also when the input breaks off: what was read before that is sent.
        sender.flush()

    noun = "post" if from_file else "sample post"
    stdout.print(f"Sent {counted(sender.confirmed, noun)} to {topic}.", soft_wrap=True)
    if left_out:
        advice = "; for lines of text, use --plain" if not (plain or sender.confirmed) else ""
        raise StreamError(f"{counted(left_out, 'line' if from_file else noun)} left out{advice}")
    if not finished:
        raise StreamError("stopped before the end")
    if file is None and not sender.confirmed:
        complain("standard input was empty; for sample posts, give --samples")


def _paced(rate: float | None) -> Iterable[None]:
    return itertools.repeat(None) if rate is None else _ticks(1 / rate)


def _ticks(period: float) -> Iterator[None]:
    due = time.monotonic()
    while True:
        now = time.monotonic()
        if due - now > SHORTEST_SLEEP_SECONDS:
            time.sleep(due - now)
        yield
        due = max(due, now - LONGEST_BURST_SECONDS) + period

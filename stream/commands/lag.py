"""`atn lag`."""

import logging
import signal
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from itertools import chain, starmap
from typing import TYPE_CHECKING, Annotated

import typer
from rich.console import Group
from rich.live import Live

from stream.commands.support import kafka_options as flags
from stream.errors import BrokerError
from stream.terminal import complain, stdout

if TYPE_CHECKING:
    from stream.kafka.lag import Lag, LagReader
    from stream.kafka.lag_trend import Trend
    from stream.settings import Settings

log = logging.getLogger(__name__)

# About as often as a person can read the table.
WATCH_SECONDS = 2.0
READING = "a reading of the lag"


def lag(
    watch: Annotated[
        bool, typer.Option("--watch", help="Refresh, with throughput and the time to catch up.")
    ] = False,
    as_json: Annotated[
        bool, typer.Option("--json", help="One JSON object for each topic and reading.")
    ] = False,
    serve: Annotated[
        bool, typer.Option("--serve", help="Export lag to Prometheus, whether or not a worker lives.")
    ] = False,
    interval: Annotated[
        float | None,
        typer.Option(min=0.1, max=3600, metavar="SECONDS", help="Between readings, for --watch and --serve."),
    ] = None,
    brokers: flags.BrokersOption = None,
    input_topic: flags.InputTopicOption = None,
    group_id: flags.GroupOption = None,
    http_host: flags.HttpHostOption = None,
    http_port: flags.HttpPortOption = None,
    config: flags.ConfigOption = None,
) -> None:
    """Show how far the workers are behind, by partition."""
    from stream.commands.support.lag_display import lag_as_json, lag_as_table
    from stream.kafka.lag import LagReader
    from stream.settings import load_settings

    if serve and (watch or as_json):
        raise typer.BadParameter("--serve prints nothing, so it goes with neither --watch nor --json")
    settings = load_settings(
        config=config,
        brokers=brokers,
        input_topic=input_topic,
        group_id=group_id,
        http_host=http_host,
        http_port=http_port,
    )
    if serve or watch:
        # As a container's first process, it would otherwise ignore SIGTERM.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
    if serve:
        with suppress(KeyboardInterrupt):
            _serve(settings, interval)
        return

    with ExitStack() as cleanup, suppress(KeyboardInterrupt):
        readers = [
            cleanup.enter_context(closing(LagReader(settings, topic, settings.group_id)))
            for topic in settings.input_topics
        ]
        rounds = _keep_reading(readers, interval or WATCH_SECONDS)
        if watch and stdout.is_terminal and not as_json:
            with Live(console=stdout, auto_refresh=False) as screen:
                for readings in rounds:
                    screen.update(Group(*starmap(lag_as_table, readings)), refresh=True)
            return
        for reading, trend in chain.from_iterable(rounds) if watch else next(rounds):
            if as_json:
                print(lag_as_json(reading, trend), flush=True)
            else:
                stdout.print(lag_as_table(reading, trend))


def _keep_reading(
    readers: list["LagReader"], interval: float
) -> Iterator[list[tuple["Lag", "Trend | None"]]]:
    """A reading of each topic at a time. The first must succeed. After it, an outage is waited out."""
    from stream.kafka.lag_trend import TrendMeter

    meters = [TrendMeter() for _ in readers]

    def read_all() -> list[tuple["Lag", "Trend | None"]]:
        readings = [reader.read() for reader in readers]
        return [(reading, meter.add(reading)) for reading, meter in zip(readings, meters, strict=True)]

    yield read_all()
    while True:
        time.sleep(interval)
        try:
            yield read_all()
        except BrokerError as error:
            complain(f"{time.strftime('%X')} {error}")


def _serve(settings: "Settings", interval: float | None) -> None:
    from stream.hosting.health import Health
    from stream.hosting.metrics import new_registry
    from stream.hosting.status import StatusServer
    from stream.kafka.admin import require_topics
    from stream.kafka.lag_metrics import REFRESH_SECONDS, LagCollector
    from stream.logs import configure_logging

    configure_logging(settings.log_format, settings.log_level)
    require_topics(settings, settings.input_topics)
    interval = interval or REFRESH_SECONDS
    health = Health(settings.stall_timeout)

    def note_reading(is_any_known: bool) -> None:
        # One topic that cannot be read must not take the lag of the others down with it.
        if is_any_known:
            health.has_started = True
            health.end_wait(READING)
        health.begin_wait(READING, extra_seconds=interval)

    note_reading(False)
    collector = LagCollector(
        settings, settings.input_topic, settings.group_id, refresh_seconds=interval, on_reading=note_reading
    )
    registry = new_registry()
    registry.register(collector)
    with StatusServer(settings.http_host, settings.http_port, registry, health) as server:
        collector.start()
        log.info("Serving lag at %s/metrics", server.url)
        try:
            server.serve_forever()
        finally:
            collector.stop()

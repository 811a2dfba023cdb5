"""`atn demo`: the whole product in one command."""

import signal
import sys
from typing import Annotated

import orjson
import typer

from stream.commands.support.options import ModelOption
from stream.events import parse_text_fields, read_output
from stream.hosting.loading import model_path
from stream.terminal import stderr, stdout


def demo(
    brokers: Annotated[
        str | None,
        typer.Option(
            metavar="HOST:PORT",
            help="A real cluster, on which the demo creates and then deletes topics of its own.",
        ),
    ] = None,
    model: ModelOption = None,
) -> None:
    """Send sample posts through a broker and a real worker, and show what comes back.

    Without --brokers it starts a broker of its own, in memory, and needs no Java or Docker.
    """

    from stream.demo import display, posts, samples, topics
    from stream.demo.worker import DemoWorker
    from stream.settings import load_settings

    # Ending by an exception stops the worker and deletes the topics, as Ctrl-C does.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))

    # A file of an earlier release may have no matches.
    with_matches, model = model is None, model_path(model)
    place = topics.on_cluster(load_settings(brokers=brokers)) if brokers else topics.on_embedded_broker()
    with place as stage:
        display.step("Broker", stage.connection.brokers + ("" if brokers else ", embedded"))
        with DemoWorker(stage, model, on_cluster=bool(brokers), with_matches=with_matches) as worker:
            display.step("Worker", f"atn worker, process {worker.pid}")
            display.step("Topics", f"{stage.input_topic} -> {stage.output_topic}")
            posts.send(stage, samples.POSTS)
            with stderr.status(f"Sent {len(samples.POSTS)} posts; waiting for the worker to start"):
                outputs = posts.receive(stage, len(samples.POSTS), worker.require_running)
            fields = parse_text_fields("text")
            display.show_readings([reading for output in outputs for reading in read_output(output, fields)])
            display.show_suspicions(list(map(orjson.loads, outputs)))
            stdout.print(f"All {len(outputs)} posts came back. Try your own: atn explain 'y0ur t3xt'")

"""Runs the Faust app until a signal or a failure, and then stops it in order."""

import asyncio
import contextlib
import logging

from stream.errors import StreamError, WorkerError
from stream.hosting.health import Watchdog, exit_at_once
from stream.hosting.models import ModelFile
from stream.hosting.process import DRAIN_SECONDS, log_unexpected, until_stopped
from stream.settings import Settings
from stream.worker.app import add_agent
from stream.worker.health import Health
from stream.worker.metrics import Metrics
from stream.worker.pipeline import Pipeline
from stream.worker.transport.app import FetchApp
from stream.worker.transport.failures import explain
from stream.worker.transport.member import GroupMember
from stream.worker.transport.producer import Producer
from stream.worker.transport.transactions import TransactionalProducer

log = logging.getLogger(__name__)

# With the drain, it fits into the time that the watchdog allows for a stop.
LEAVE_SECONDS = 3.0


async def serve(
    settings: Settings, model: ModelFile, health: Health, metrics: Metrics, watchdog: Watchdog
) -> None:
    stop = asyncio.Event()
    failures: list[BaseException] = []

    def fail(error: BaseException) -> None:
        failures.append(error)
        app.fetches.abandon()
        stop.set()

    async def start() -> None:
        try:
            with health.waiting_for("the brokers to accept a producer"):
                await producer.start()
            await app.start()
            await app.wait_until_stopped()
            raise app.crash_reason or WorkerError("Faust stopped by itself")
        except Exception as error:
            fail(error)

    def count(outcome: str) -> None:
        metrics.transactions.labels(outcome).inc()

    producer = TransactionalProducer(settings, count) if settings.exactly_once else Producer(settings)
    pipeline = Pipeline(settings, model, producer, health, metrics)
    app = FetchApp(settings, GroupMember(settings, health, metrics), fail)
    add_agent(app, settings.input_topic, pipeline, fail)
    running = asyncio.create_task(start())
    await until_stopped(stop, health, watchdog)

    running.cancel()
    try:
        async with asyncio.timeout(DRAIN_SECONDS):
            await app.fetches.drain()
    except TimeoutError:
        failures.append(WorkerError(f"stopped after waiting {DRAIN_SECONDS:.0f} s for {health.waits()}"))
    except Exception as error:
        failures.append(error)

    # From here on nothing can be lost, and what the libraries say of being torn down would bury the cause.
    failure = failures[0] if failures else None
    logging.getLogger().setLevel(logging.CRITICAL)
    with contextlib.suppress(Exception):
        async with asyncio.timeout(LEAVE_SECONDS):
            await asyncio.gather(app.fetches.leave(), producer.stop(), return_exceptions=True)
            await app.stop()
    if failure is not None:
        raise _as_one_line(failure, settings)
    log.info("Stopped, with everything delivered")
    if pipeline.is_running_model:
        # Its outputs are not wanted, and under a flood they take long.
        exit_at_once(0)


def _as_one_line(error: BaseException, settings: Settings) -> StreamError:
    if isinstance(error, StreamError):
        return error
    if cause := explain(error, settings):
        return WorkerError(cause)
    log_unexpected(error)
    return WorkerError(f"unexpected {type(error).__name__}; what was not acknowledged will be read again")

"""The Faust agent. The order of the steps here is what keeps a post from being lost, or sent twice."""

import asyncio
from collections.abc import Callable
from typing import cast

import faust

from stream.worker.pipeline import Load, Pipeline
from stream.worker.records import Fetch
from stream.worker.transport.app import FetchApp
from stream.worker.transport.transactions import Aborted, Fenced, TransactionalProducer


def add_agent(app: FetchApp, topic: str, pipeline: Pipeline, fail: Callable[[BaseException], None]) -> None:
    """Each event is a whole fetch: Faust spends more on an event than the model does on fifty posts."""

    async def normalize_posts(stream: faust.StreamT[Fetch]) -> None:
        try:
            async with asyncio.TaskGroup() as deliveries:
                previous: asyncio.Task[None] | None = None
                # Without `noack`, Faust acknowledges an event as the loop moves on, even on an exception.
                async for event in cast(faust.Stream[Fetch], stream).noack().events():
                    # 1. Run the model, while the previous fetch is still being delivered.
                    load = await pipeline.prepare(event.value)
                    # 2. Let that delivery finish, which keeps the order.
                    if previous is not None:
                        await previous
                    # A stop or a rebalance does not wait for the model. The next owner reads the fetch again.
                    if app.fetches.begin_delivery(event.message, load.seconds):
                        previous = deliveries.create_task(finish(event, load))
        except ExceptionGroup as errors:
            # Raised any further, it would make Faust restart the agent, and go on after the failed fetch.
            fail(errors.exceptions[0])

    async def at_least_once(event: faust.EventT[Fetch], load: Load) -> None:
        # 3. Send the outputs, and wait until the brokers have confirmed every one.
        await pipeline.deliver(load)
        # 4. Only now may the fetch's offsets be committed.
        event.ack()
        pipeline.count_delivered(load)

    async def exactly_once(event: faust.EventT[Fetch], load: Load) -> None:
        producer = cast(TransactionalProducer, pipeline.producer)
        while True:
            try:
                # 3. Send the outputs in a transaction, which hides them from readers.
                await pipeline.deliver(load)
                # 4. Add the fetch's offsets, which the group takes only from their owner, and commit both.
                await app.fetches.commit_transaction(event.message, producer)
                return pipeline.count_delivered(load)
            except Aborted:
                await producer.abort()
            except Fenced:
                # Only the group knows now what was committed, and whose the partitions are.
                await producer.abort()
                return app.fetches.start_over()

    finish = exactly_once if isinstance(pipeline.producer, TransactionalProducer) else at_least_once
    app.agent(app.topic(*topic.split(",")), name="normalize_posts")(normalize_posts)

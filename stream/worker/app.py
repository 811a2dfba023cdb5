"""The Faust agent. The order of the steps here is what keeps a post from being lost."""

import asyncio
from collections.abc import Callable
from typing import cast

import faust

from stream.worker.pipeline import Pipeline, Queues
from stream.worker.records import Fetch
from stream.worker.shipment import Shipment


def add_agent(app: faust.App, topic: str, pipeline: Pipeline, fail: Callable[[BaseException], None]) -> None:
    """Each event is a whole fetch: Faust spends more on an event than the model does on fifty posts."""

    async def finish(event: faust.EventT[Fetch], shipment: Shipment, queues: Queues) -> None:
        # 3. Send the outputs, and wait until the brokers have confirmed every one.
        await pipeline.deliver(shipment, queues)
        # 4. Only now may the fetch's offsets be committed.
        event.ack()

    async def normalize_posts(stream: faust.StreamT[Fetch]) -> None:
        try:
            async with asyncio.TaskGroup() as deliveries:
                previous: asyncio.Task[None] | None = None
                # Without `noack`, Faust acknowledges an event as the loop moves on, even on an exception.
                async for event in cast(faust.Stream[Fetch], stream).noack().events():
                    # 1. Run the model, while the previous fetch is still being delivered.
                    shipment, queues = await pipeline.prepare(event.value)
                    # 2. Let that delivery finish, which keeps the order.
                    if previous is not None:
                        await previous
                    previous = deliveries.create_task(finish(event, shipment, queues))
                    await pipeline.let_records_gather(event.value)
        except ExceptionGroup as errors:
            # Raised any further, it would make Faust restart the agent, and go on after the failed fetch.
            fail(errors.exceptions[0])

    app.agent(app.topic(*topic.split(",")), name="normalize_posts")(normalize_posts)

"""The baseline: Faust as its documentation shows it, parsing and producing each event, with no model."""

import os
from typing import Any

import faust

app = faust.App(
    os.environ["ATN_GROUP_ID"],
    broker=f"kafka://{os.environ['ATN_BROKERS']}",
    key_serializer="raw",
    topic_allow_declare=False,
    topic_disable_leader=True,
    web_enabled=False,
)
posts = app.topic(os.environ["ATN_INPUT_TOPIC"])
output = app.topic(os.environ["ATN_OUTPUT_TOPIC"])


@app.agent(posts)
async def forward(stream: faust.StreamT[Any]) -> None:
    async for key, event in stream.items():
        await output.send(key=key, value=event)


if __name__ == "__main__":
    faust.Worker(app, loglevel="info", quiet=True).execute_from_commandline()

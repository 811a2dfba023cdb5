"""A real `atn worker`, in a process of its own."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Self

from stream.demo.topics import Stage
from stream.errors import WorkerError
from stream.kafka.connection import ConnectionSettings, variable

# A worker drains within 20 seconds of SIGTERM.
STOP_SECONDS = 25
# Of the user's own settings, the demo heeds these and the connection's. The rest are for real topics.
MODEL_FIELDS = ("model", "lists", "profile", "disable", "enable", "max_length", "min_confidence")


class DemoWorker:
    def __init__(self, stage: Stage, model: Path, on_cluster: bool, with_matches: bool) -> None:
        heeded = {
            variable(field)
            for field in (*MODEL_FIELDS, *(ConnectionSettings.model_fields if on_cluster else ()))
        }
        environment = {
            name: value
            for name, value in os.environ.items()
            if name.upper() in heeded or not name.upper().startswith("ATN_")
        }
        environment |= {
            "ATN_BROKERS": stage.connection.brokers,
            "ATN_INPUT_TOPIC": stage.input_topic,
            "ATN_OUTPUT_TOPIC": stage.output_topic,
            "ATN_DEAD_LETTER_TOPIC": stage.dead_letter_topic,
            "ATN_GROUP_ID": stage.group,
            "ATN_MODEL": str(model),
            "ATN_INCLUDE_EDITS": "true",
            "ATN_INCLUDE_MATCHES": str(with_matches),
            "ATN_HTTP_PORT": "0",
            "ATN_LOG_FORMAT": "text",
        }
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 - closed by __exit__
        # With -P, a folder named `stream` in the working directory is not mistaken for ours.
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", "stream", "worker"],
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=self._log,
            stderr=self._log,
        )
        self.pid = self._process.pid

    def require_running(self) -> None:
        if (status := self._process.poll()) is not None:
            self._log.seek(0)
            last_line = self._log.read().decode(errors="replace").strip().rpartition("\n")[2]
            raise WorkerError(f"the worker ended with status {status}: {last_line.removeprefix('atn: ')}")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self._process.terminate()
        try:
            self._process.wait(STOP_SECONDS)
        except subprocess.TimeoutExpired:
            self._process.kill()
            self._process.wait()
        self._log.close()

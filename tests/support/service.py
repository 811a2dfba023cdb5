"""`atn serve` in a process of its own, on loopback. Run as a module, it serves the stub model."""

import http.client
import json
import sys

from tests.support.kafka import HOST
from tests.support.worker import PATIENCE_SECONDS, Worker

REAL = ("-c", "from stream.cli import main; main()", "serve")
STUB = ("-m", "tests.support.service")
# No deadline ends its connections within a test.
PATIENT_STUB = (*STUB, "--patient")
MATCHING_STUB = (*STUB, "--matching")


class Service(Worker):
    def __init__(self, program=REAL, **settings):
        super().__init__("", program, **settings)

    def connect(self):
        return http.client.HTTPConnection(HOST, self.port, timeout=PATIENCE_SECONDS)

    def begin(self, body, **headers):
        """Sends a request, and returns the connection for `finish`. What is not bytes goes as JSON."""
        connection = self.connect()
        connection.request(
            "POST", "/normalize", body if isinstance(body, bytes) else json.dumps(body), headers
        )
        return connection

    def wait_read(self):
        """Until the event loop has had the turns to read a request of some slices that was sent before."""
        for _ in range(10):
            self.get("/healthz")

    def post(self, body, **headers):
        return finish(self.begin(body, **headers))


def finish(connection):
    """The status and the JSON of the answer."""
    response = connection.getresponse()
    answer = response.status, json.loads(response.read())
    connection.close()
    return answer


def main():
    from stream import cli
    from stream.hosting import models
    from stream.service import connection
    from tests.support.events import MatchingModel
    from tests.support.stub_worker import Fallible, load_stub

    is_matching = "--matching" in sys.argv
    models.load_normalizer = lambda *arguments: (
        MatchingModel() if is_matching else Fallible(load_stub(*arguments))
    )
    connection.CLIENT_SECONDS = PATIENCE_SECONDS if "--patient" in sys.argv else 1.0
    sys.argv[1:] = ["serve", *(["--matches", "--name-fields", "user"] if is_matching else [])]
    cli.main()


if __name__ == "__main__":
    main()

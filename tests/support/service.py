"""`atn serve` in a process of its own, on loopback. Run as a module, it serves the stub model."""

import http.client
import json
import sys

from tests.support.kafka import HOST
from tests.support.worker import PATIENCE_SECONDS, Worker

REAL = ("-c", "from stream.cli import main; main()", "serve")
STUB = ("-m", "tests.support.service")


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
    from stream.service import routes
    from tests.support.stub_worker import Fallible, load_stub

    models.load_normalizer = lambda *arguments: Fallible(load_stub(*arguments))
    routes.CLIENT_SECONDS = 1.0
    sys.argv[1:] = ["serve"]
    cli.main()


if __name__ == "__main__":
    main()

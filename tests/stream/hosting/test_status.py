import socket
from contextlib import ExitStack, closing
from http.client import HTTPConnection

from prometheus_client import CollectorRegistry

from stream.hosting import status
from stream.hosting.health import Health
from tests.support.kafka import HOST
from tests.support.worker import PATIENCE_SECONDS


def test_clients_that_never_finish_are_pushed_out_and_a_probe_is_answered(monkeypatch):
    monkeypatch.setattr(status._Handler, "timeout", None)
    with status.StatusServer(HOST, 0, CollectorRegistry(), Health(60)) as server, ExitStack() as cleanup:
        server.start()
        cleanup.callback(server.shutdown)
        slow = [
            cleanup.enter_context(socket.create_connection(server.server_address, PATIENCE_SECONDS))
            for _ in range(2 * status.MOST_CLIENTS)
        ]

        probe = cleanup.enter_context(closing(HTTPConnection(*server.server_address, PATIENCE_SECONDS)))
        probe.request("GET", "/healthz")

        assert probe.getresponse().status == 200
        assert [client.recv(1) for client in slow[: status.MOST_CLIENTS]] == [b""] * status.MOST_CLIENTS

"""Listens for connections, and ends those that never send a whole request."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from aiohttp import web

from stream.errors import SettingsError
from stream.hosting.process import DRAIN_SECONDS
from stream.service import routes

# Longer than load balancers keep an idle connection, so that they never use one that we have just closed.
IDLE_SECONDS = 75
BACKLOG = 1024

REQUEST_TIMEOUT = (
    b"HTTP/1.1 408 Request Timeout\r\nConnection: close\r\nContent-Type: application/json\r\n"
    b"Content-Length: %d\r\n\r\n%b" % (len(routes.TOO_SLOW.body), routes.TOO_SLOW.body)
)


class _Connections:
    """aiohttp has no time limit for the headers of a connection's first request."""

    def __init__(self, paths: routes.Routes) -> None:
        self._paths = paths
        self._deadlines: dict[web.RequestHandler, asyncio.TimerHandle] = {}
        # aiohttp's complaint about a malformed request quotes it.
        silent = logging.Logger("aiohttp.server", logging.CRITICAL)
        self.server = web.Server(self._handle, logger=silent, access_log=None, keepalive_timeout=IDLE_SECONDS)

    def accept(self) -> web.RequestHandler:
        connection = self.server()
        loop = asyncio.get_running_loop()
        self._deadlines[connection] = loop.call_later(routes.CLIENT_SECONDS, self._give_up, connection)
        return connection

    async def _handle(self, request: web.BaseRequest) -> web.StreamResponse:
        if deadline := self._deadlines.pop(request.protocol, None):
            deadline.cancel()
        return await self._paths.handle(request)

    def _give_up(self, connection: web.RequestHandler) -> None:
        del self._deadlines[connection]
        if connection.transport:
            connection.transport.write(REQUEST_TIMEOUT)
        connection.force_close()


@asynccontextmanager
async def listening(paths: routes.Routes, host: str, port: int) -> AsyncIterator[str]:
    """Gives the server's URL. When the block ends, the requests under way are still answered."""
    connections = _Connections(paths)
    host = host.strip("[]")
    try:
        listener = await asyncio.get_running_loop().create_server(
            connections.accept, host, port, backlog=BACKLOG
        )
    except OSError as error:
        raise SettingsError(
            f"cannot serve HTTP on {host}:{port}: {error.strerror}; set ATN_HTTP_HOST or ATN_HTTP_PORT"
        ) from None
    try:
        port = listener.sockets[0].getsockname()[1]
        yield f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    finally:
        listener.close()
        await paths.drain(DRAIN_SECONDS)
        connections.server.pre_shutdown()
        await connections.server.shutdown(timeout=1)

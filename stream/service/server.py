"""Listens for connections, and ends them in order."""

import asyncio
import resource
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from aiohttp import web

from stream.errors import SettingsError
from stream.hosting.process import DRAIN_SECONDS
from stream.service.connection import CONNECTION_BYTES, Connection
from stream.service.memory import MOST_BYTES, Ledger
from stream.service.routes import Routes

BACKLOG = 1024
# For the connections that the ledger has room for, those just accepted, and the process's own files.
FILES = MOST_BYTES // CONNECTION_BYTES + 4 * BACKLOG


@asynccontextmanager
async def listening(paths: Routes, host: str, port: int) -> AsyncIterator[str]:
    """Gives the server's URL. When the block ends, the requests under way are still answered."""
    _allow_files()
    server, ledger = web.Server(paths.handle, handler_cancellation=True), Ledger()
    host = host.strip("[]")
    try:
        listener = await asyncio.get_running_loop().create_server(
            lambda: Connection(server, ledger, paths.count), host, port, backlog=BACKLOG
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
        server.pre_shutdown()
        await server.shutdown(timeout=1)


def _allow_files() -> None:
    """A shell's usual 1,024 would run out before any idle connection is evicted."""
    allowed, ceiling = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= allowed < FILES:
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (ceiling if 0 <= ceiling < FILES else FILES, ceiling))

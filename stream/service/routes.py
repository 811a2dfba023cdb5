"""The service's paths, and what a request that is too large, too slow or one too many is told."""

import asyncio
import time
from http import HTTPStatus
from importlib.resources import files

from aiohttp import web
from aiohttp.http import HttpProcessingError
from prometheus_client import Histogram

from stream.hosting import status
from stream.hosting.health import Health
from stream.hosting.metrics import MODEL_BUCKETS, EventMetrics
from stream.hosting.process import TICK_SECONDS
from stream.service.answers import Answer, refusal
from stream.service.batcher import OVERLOADED, Batcher

# What a broker takes by default, so that the service and the worker accept the same events.
LARGEST_BODY_BYTES = 1 << 20
# For a client to send its headers, to send its body, and to take its answer.
CLIENT_SECONDS = 5.0
# Each may hold a body, so this bounds the memory.
MOST_OPEN_REQUESTS = 512

# The OpenAPI description refers to the event's schema by its address beside it.
DOCUMENTS = {"/openapi.json": "stream.service", "/event.schema.json": "stream.events"}
STATUSES = ("200", "400", "404", "405", "408", "413", "500", "503")

TOO_LARGE = refusal(
    HTTPStatus.REQUEST_ENTITY_TOO_LARGE, "too_large", f"the body is larger than {LARGEST_BODY_BYTES:,} bytes"
)
TOO_SLOW = refusal(
    HTTPStatus.REQUEST_TIMEOUT, "too_slow", f"the request took over {CLIENT_SECONDS:.0f} s to arrive"
)
UNREADABLE = refusal(
    HTTPStatus.BAD_REQUEST, "invalid_body", "the body is cut short, or is not encoded as it says"
)
NOT_READY = refusal(HTTPStatus.SERVICE_UNAVAILABLE, "not_ready", "the model is being loaded; try again")
NOT_FOUND = refusal(HTTPStatus.NOT_FOUND, "not_found", "POST to /normalize; /openapi.json describes the rest")
WRONG_METHOD = refusal(HTTPStatus.METHOD_NOT_ALLOWED, "wrong_method", "/normalize takes POST")


class Routes:
    def __init__(self, health: Health, metrics: EventMetrics) -> None:
        # Set once the model is loaded.
        self.batcher: Batcher | None = None
        self._health = health
        self._metrics = metrics
        self._open_requests = 0
        self._answers = metrics.counter("atn_http_requests", "Requests answered.", "status", STATUSES)
        self._seconds = Histogram(
            "atn_http_request_duration_seconds",
            "From a request's headers until its answer is ready.",
            buckets=MODEL_BUCKETS,
            registry=metrics.registry,
        )

    async def handle(self, request: web.BaseRequest) -> web.StreamResponse:
        if request.method in ("GET", "HEAD") and request.path in status.PATHS:
            accept = request.headers.get("Accept", "")
            code, body, content_type = status.answer(
                request.path, accept, self._metrics.registry, self._health
            )
            return web.Response(status=code, body=body, headers={"Content-Type": content_type})
        if request.method in ("GET", "HEAD") and request.path in DOCUMENTS:
            document = files(DOCUMENTS[request.path]).joinpath(request.path[1:])
            return web.Response(body=document.read_bytes(), content_type="application/json")

        self._open_requests += 1
        try:
            with self._seconds.time():
                answer = await self._answer(request)
            self._answers.labels(str(answer.status.value)).inc()
            return await _send(request, answer, is_last=self._health.is_stopping)
        finally:
            self._open_requests -= 1

    async def drain(self, seconds: float) -> None:
        """Waits for the open requests. aiohttp's own shutdown would stop reading their bodies."""
        deadline = time.monotonic() + seconds
        while self._open_requests and time.monotonic() < deadline:
            await asyncio.sleep(TICK_SECONDS)

    async def _answer(self, request: web.BaseRequest) -> Answer:
        if request.path != "/normalize":
            return NOT_FOUND
        if request.method != "POST":
            return WRONG_METHOD
        if self.batcher is None:
            return NOT_READY
        if self._open_requests > MOST_OPEN_REQUESTS:
            return OVERLOADED
        if (request.content_length or 0) > LARGEST_BODY_BYTES:
            return TOO_LARGE
        try:
            async with asyncio.timeout(CLIENT_SECONDS):
                if request.headers.get("Expect", "").lower() == "100-continue" and request.transport:
                    request.transport.write(b"HTTP/1.1 100 Continue\r\n\r\n")
                body = await request.clone(client_max_size=LARGEST_BODY_BYTES).read()
        except web.HTTPRequestEntityTooLarge:
            return TOO_LARGE
        except TimeoutError:
            return TOO_SLOW
        except (web.RequestPayloadError, HttpProcessingError, ConnectionError):
            return UNREADABLE
        return await self.batcher.answer(body)


async def _send(request: web.BaseRequest, answer: Answer, is_last: bool) -> web.StreamResponse:
    response = web.Response(status=answer.status, body=answer.body, content_type="application/json")
    if answer.status is HTTPStatus.SERVICE_UNAVAILABLE:
        response.headers["Retry-After"] = "1"
    elif answer is WRONG_METHOD:
        response.headers["Allow"] = "POST"
    if is_last or answer in (TOO_LARGE, TOO_SLOW, UNREADABLE):
        response.force_close()
    try:
        async with asyncio.timeout(CLIENT_SECONDS):
            await response.prepare(request)
            await response.write_eof()
    except (TimeoutError, ConnectionError):
        if request.transport:
            request.transport.abort()
    return response

"""The real process and real sockets, around the stub model."""

import gzip
import json
import select
import socket
import time

import pytest
from jsonschema import Draft202012Validator
from openapi_spec_validator import validate
from referencing import Registry, Resource

from stream.service.answers import MOST_EVENTS
from stream.service.batcher import LONGEST_WAIT_SECONDS, MOST_WAITING_BYTES
from stream.service.routes import LARGEST_BODY_BYTES
from tests.support.events import SCHEMA
from tests.support.kafka import HOST
from tests.support.service import STUB, Service, finish
from tests.support.stub_worker import RAISES, WAITS_WHILE

POST = {"id": 7, "text": "an 1d10t"}
REPORT = {"changed": True, "defenses": ["leetspeak"], "model": "00000000"}
EVENT = POST | {"normalized_text": "an idiot", "normalization": REPORT}


def start(folder, **settings):
    (folder / "model").write_text("00000000")
    return Service(STUB, model=folder / "model", **settings)


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with start(tmp_path_factory.mktemp("service")) as running:
        yield running.wait_ready()
        assert "secret" not in running.log + running.get("/metrics")[1]
        assert "Traceback" not in running.log


class Blockage:
    """Keeps the model busy until it is released."""

    def __init__(self, service, folder):
        self._file = folder / "busy"
        self._file.touch()
        self._connection = service.begin({"text": f"{WAITS_WHILE}{self._file}"})
        # The event loop reads its connections in order.
        assert service.get("/healthz") == (200, "ok\n")

    def release(self):
        self._file.unlink()
        assert finish(self._connection)[0] == 200


def exchange(service, request):
    with socket.create_connection((HOST, service.port), timeout=30) as connection:
        connection.sendall(request)
        return connection.recv(4096)


def test_an_event_and_an_array(service):
    assert service.post(POST) == (200, EVENT)
    assert service.post([POST, POST]) == (200, [EVENT, EVENT])
    assert service.post([]) == (200, [])


def test_numbers_in_an_array_keep_their_spelling(service):
    connection = service.begin(b'\xef\xbb\xbf [{"n":1.10,"m":%b,"text":"a"}]' % (b"9" * 30))
    assert connection.getresponse().read().startswith(b'[{"n":1.10,"m":%b,' % (b"9" * 30))
    connection.close()


def test_a_bad_event_does_not_fail_the_others(service):
    status, (first, refused, failed, last) = service.post([POST, "secret", {"text": RAISES}, POST])
    assert (status, first, last) == (200, EVENT, EVENT)
    assert (refused["error"]["reason"], failed["normalization"]["skipped"]) == ("not_an_object", "error")


@pytest.mark.parametrize(
    ("body", "headers", "status", "reason"),
    [
        (b"", {}, 400, "invalid_json"),
        (b'[{"text":"secret"', {}, 400, "invalid_json"),
        (b'"secret"', {}, 400, "not_an_object"),
        (b"secret", {"Content-Encoding": "gzip"}, 400, "invalid_body"),
        (b"", {"Content-Length": str(LARGEST_BODY_BYTES + 1)}, 413, "too_large"),
        (gzip.compress(b" " * 20 * LARGEST_BODY_BYTES), {"Content-Encoding": "gzip"}, 413, "too_large"),
        ([0] * (MOST_EVENTS + 1), {}, 413, "too_large"),
        (b'{"text":"secret', {"Content-Length": "100"}, 408, "too_slow"),
    ],
    ids=range(8),
)
def test_a_bad_request_is_told_why(service, body, headers, status, reason):
    answered, answer = service.post(body, **headers)
    assert (answered, answer["error"]["reason"]) == (status, reason)
    assert "secret" not in answer["error"]["message"]


@pytest.mark.parametrize(
    ("request_", "status"),
    [
        (b"POST /normalize HTTP/1.1\r\nHo", b"408"),
        (b"secret \xff\r\n\r\n", b"400"),
        (b"GET /normalize HTTP/1.1\r\nHost: a\r\n\r\n", b"405"),
        (b"GET /secret HTTP/1.1\r\nHost: a\r\n\r\n", b"404"),
        (b"POST /normalize HTTP/1.1\r\nHost: a\r\nContent-Length: 2\r\nExpect: 100-continue\r\n\r\n", b"100"),
    ],
)
def test_the_status_of_an_odd_request(service, request_, status):
    assert exchange(service, request_).split()[1] == status


def test_requests_share_a_batch_and_probes_are_answered_while_the_model_is_busy(service, tmp_path):
    batches = service.metric("atn_batch_size_records_count")
    blockage = Blockage(service, tmp_path)
    connections = [service.begin(POST | {"id": number}) for number in range(20)]
    assert service.get("/readyz")[0] == 200
    blockage.release()
    assert [finish(each) for each in connections] == [(200, EVENT | {"id": number}) for number in range(20)]
    assert service.metric("atn_batch_size_records_count") - batches <= 3


def test_too_much_waiting_is_refused_while_the_model_is_still_busy(service, tmp_path):
    blockage = Blockage(service, tmp_path)
    large = {"text": "a" * (LARGEST_BODY_BYTES - 100)}
    connections = [service.begin(large) for _ in range(MOST_WAITING_BYTES // LARGEST_BODY_BYTES + 1)]
    assert select.select([each.sock for each in connections], [], [], 30)[0]
    blockage.release()
    assert {finish(each)[0] for each in connections} == {200, 503}


def test_so_is_a_request_behind_a_queue_that_does_not_move(service, tmp_path):
    blockage = Blockage(service, tmp_path)
    waiting = service.begin(POST)
    service.get("/healthz")
    time.sleep(LONGEST_WAIT_SECONDS)
    response = service.begin(POST).getresponse()
    assert (response.status, response.headers["Retry-After"]) == (503, "1")
    blockage.release()
    assert finish(waiting) == (200, EVENT)
    assert service.metric("atn_http_requests_total", status="503") >= 1


def test_the_description_is_valid_and_the_answers_fit_it(service):
    description = json.loads(service.get("/openapi.json")[1])
    validate(description, base_uri=f"http://{HOST}:{service.port}/openapi.json")
    documents = {"openapi.json": description | {"$schema": SCHEMA["$schema"]}, "event.schema.json": SCHEMA}
    registry = Registry().with_resources(
        (name, Resource.from_contents(each)) for name, each in documents.items()
    )
    success = "openapi.json#/paths/~1normalize/post/responses/200/content/application~1json/schema"
    validator = Draft202012Validator({"$ref": success}, registry=registry)
    assert validator.is_valid(service.post(POST)[1])
    assert validator.is_valid(service.post([POST, 5, {"error": 1}])[1])
    assert not validator.is_valid(POST)


def test_a_second_service_on_the_port_says_so(service, tmp_path):
    with start(tmp_path, http_port=service.port) as second:
        assert second.wait() == 1
        assert "ATN_HTTP_PORT" in second.log


def test_it_follows_the_settings_takes_up_a_new_model_and_answers_before_it_stops(tmp_path):
    with start(tmp_path, output_mode="replace", value_format="string") as service:
        service.wait_ready()
        assert service.logged("Serving")[0]["http"].startswith("http://127.0.0.1:")
        (tmp_path / "model").write_text("11111111")
        service.wait_until(lambda: service.logged("Loaded a new model"), "it loaded the new model")

        blockage = Blockage(service, tmp_path)
        waiting = service.begin(POST)
        service.get("/healthz")
        service.process.terminate()
        service.wait_until(lambda: service.get("/readyz")[0] is None, "it stopped listening")
        blockage.release()
        _, event = finish(waiting)
        assert (event["text"], event["normalization"]["model"]) == ("an idiot", "11111111")
        assert service.wait() == 0

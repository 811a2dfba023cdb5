"""The real model, on requests that are made to cost it much."""

import gzip
import json
import time

import pytest
import yaml

from tests.support.floods import FLOODS, flooding
from tests.support.service import Service, finish
from tests.support.worker import ROOT, peak_megabytes

COSTLY = {
    "many posts": [{"text": "**1e " * 20}] * 9000,
    "long posts": [{"text": "**1e " * 18000}] * 11,
    "one event": {"tags": ["**1e " * 20] * 9000},
    "markdown": [{"body": "*ａｂ* " * 198 + "ｈｔｔｐ：／／ａｂ"}] * 200,
}
PROMISED_SECONDS = 2


def start():
    return Service(text_fields="text,tags[]", markdown_fields="body")


def begin(service, name):
    body = gzip.compress(json.dumps(COSTLY[name], ensure_ascii=False).encode())
    return service.begin(body, **{"Content-Encoding": "gzip"})


def assert_answers_a_small_request(service):
    started = time.monotonic()
    assert service.post({"text": "you are an 1d10t"})[1]["normalized_text"] == "you are an idiot"
    assert time.monotonic() - started < PROMISED_SECONDS


def test_small_requests_are_answered_beside_a_costly_one():
    with start() as service:
        service.wait_ready()
        costly = begin(service, "many posts")
        service.wait_read()
        for _ in range(5):
            assert_answers_a_small_request(service)
        assert service.metric("atn_http_requests_total") == 5
        costly.close()


@pytest.mark.chaos
def test_costly_requests_and_floods_end_in_answers_below_the_manifests_limit():
    deployment = next(yaml.safe_load_all((ROOT / "deploy/kubernetes/service/service.yaml").read_text()))
    limit = deployment["spec"]["template"]["spec"]["containers"][0]["resources"]["limits"]["memory"]
    with start() as service:
        service.wait_ready()
        for flood in FLOODS:
            with flooding(service, flood):
                assert_answers_a_small_request(service)
        for name in COSTLY:
            costly = begin(service, name)
            service.wait_read()
            assert_answers_a_small_request(service)
            assert finish(costly)[0] == 200
        assert peak_megabytes(service.process.pid) * 1e6 < int(limit.removesuffix("Mi")) << 20
        assert service.terminate() == 0

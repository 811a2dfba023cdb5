"""The service around the real model: requests that are made to cost it much, and lists that change."""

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


@pytest.fixture(scope="module")
def lists(tmp_path_factory):
    return tmp_path_factory.mktemp("lists")


@pytest.fixture(scope="module")
def service(lists):
    with Service(
        text_fields="text,tags[]", markdown_fields="body", lists=lists, include_matches=True
    ) as running:
        yield running.wait_ready()
        assert running.terminate() == 0


def begin(service, name):
    body = gzip.compress(json.dumps(COSTLY[name], ensure_ascii=False).encode())
    return service.begin(body, **{"Content-Encoding": "gzip"})


def assert_answers_a_small_request(service):
    started = time.monotonic()
    _, event = service.post({"text": "you are an 1d10t"})
    assert event["normalized_text"] == "you are an idiot"
    assert [(match["term"], match["start"]) for match in event["normalization"]["matches"]] == [("idiot", 11)]
    assert time.monotonic() - started < PROMISED_SECONDS


def test_small_requests_are_answered_beside_a_costly_one(service):
    answers = service.metric("atn_http_requests_total")
    costly = begin(service, "many posts")
    service.wait_read()
    assert_answers_a_small_request(service)
    assert service.metric("atn_http_requests_total") == answers + 1
    costly.close()


def test_a_change_of_the_lists_is_taken_up_and_a_bad_one_is_not(service, lists):
    def reading():
        event = service.post({"text": "we zorp at dawn"})[1]
        return event["normalized_text"], event["normalization"]["model"]

    text, first_model = reading()
    assert text == "we zorp at dawn"
    (lists / "aliases.txt").write_text("zorp = attack\n")
    service.wait_until(lambda: reading()[1] != first_model, "it took up the lists")
    in_force = reading()
    assert in_force[0] == "we attack at dawn"
    (lists / "aliases.txt").write_text("zorp = attack\nblip =\n")
    service.wait_until(lambda: service.metric("atn_lists_refused"), "it refused the lists")
    assert reading() == in_force


@pytest.mark.chaos
@pytest.mark.timeout(900)
def test_floods_costly_requests_and_new_lists_stay_below_the_manifests_limit(service, lists):
    deployment = next(yaml.safe_load_all((ROOT / "deploy/kubernetes/service/service.yaml").read_text()))
    limit = deployment["spec"]["template"]["spec"]["containers"][0]["resources"]["limits"]["memory"]
    for flood in FLOODS:
        with flooding(service, flood):
            assert_answers_a_small_request(service)
    for name in COSTLY:
        (lists / "aliases.txt").write_text(f"zorp = {name}\n")
        costly = begin(service, name)
        service.wait_read()
        assert_answers_a_small_request(service)
        # The test's own limit bounds the wait.
        costly.sock.settimeout(None)
        assert finish(costly)[0] == 200
    assert peak_megabytes(service.process.pid) * 1e6 < int(limit.removesuffix("Mi")) << 20

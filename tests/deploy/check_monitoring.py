"""A real Prometheus scrapes two workers and the lag exporter, and answers every query that we ship.

.ci/check-deploy runs this, with the tools that it needs.
"""

import contextlib
import json
import re
import subprocess
import urllib.parse
import urllib.request
from pathlib import Path

import pytest
import yaml

from tests.support.audit import Rig
from tests.support.kafka import HOST, free_port
from tests.support.worker import REAL, Worker, wait_for

DEPLOY = Path(__file__).parents[2] / "deploy"
(GROUP,) = yaml.safe_load((DEPLOY / "prometheus/alerts.yml").read_text())["groups"]
PANELS = json.loads((DEPLOY / "grafana/dashboards/normalizer.json").read_text())["panels"]
PARTITIONS = 12
EXPORTER = ("-m", "stream", "lag", "--serve", "--interval", "0.5")
# A worker that starts without torch, and reports terms.
TOY = (
    "-c",
    "from stream import cli; from stream.hosting import models; from tests.support import events\n"
    "models.load_normalizer = lambda *_: events.MatchingModel(); cli.main()",
    "worker",
)


class Prometheus:
    """With the shipped configuration and rules, but these targets and a quicker pace."""

    def __init__(self, folder, targets):
        config = yaml.safe_load((DEPLOY / "prometheus/prometheus.yml").read_text())
        config["global"] = {"scrape_interval": "1s", "evaluation_interval": "1s"}
        config["rule_files"] = [str(DEPLOY / "prometheus" / name) for name in config["rule_files"]]
        for job in config["scrape_configs"]:
            job.pop("dns_sd_configs", None)
            job["static_configs"] = [
                {"targets": [f"{HOST}:{each.port}" for each in targets[job["job_name"]]]}
            ]
        (folder / "prometheus.yml").write_text(yaml.safe_dump(config))
        self._address = f"{HOST}:{free_port()}"
        flags = [f"--web.listen-address={self._address}", "--config.file=prometheus.yml", "--log.level=warn"]
        self._process = subprocess.Popen(["prometheus", "--storage.tsdb.path=data", *flags], cwd=folder)

    def close(self):
        self._process.kill()
        self._process.wait()

    def api(self, path, **parameters):
        url = f"http://{self._address}/api/v1/{path}?{urllib.parse.urlencode(parameters)}"
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, timeout=30) as answer:
            return json.load(answer)["data"]

    def values(self, query):
        return [float(series["value"][1]) for series in self.api("query", query=query)["result"]]

    def wait_for(self, query):
        def has_numbers():
            with contextlib.suppress(OSError):
                values = self.values(query)
                return values and all(value == value for value in values)  # not NaN

        wait_for(has_numbers, query)


@pytest.fixture(scope="module")
def rig(real_kafka):
    with Rig(real_kafka, PARTITIONS, program=REAL) as rig:
        yield rig


@pytest.fixture(scope="module")
def prometheus(rig, tmp_path_factory):
    workers = [
        rig.start_worker(),
        rig.start_worker(TOY, model=__file__, include_signals=True, include_matches=True),
    ]
    with Worker(rig.cluster.address, EXPORTER, input_topic=rig.input, group_id=rig.group) as exporter:
        targets = {"atn-worker": workers, "atn-lag": [exporter]}
        with contextlib.closing(Prometheus(tmp_path_factory.mktemp("prometheus"), targets)) as prometheus:
            prometheus.wait_for(f"count(atn_assigned_partitions == {PARTITIONS / 2}) == 2")
            rig.send(b"not JSON")
            for partition in range(PARTITIONS):
                rig.send({"text": "you 1diot"}, partition=partition)
            with rig.traffic(rate=500, at_least=0):
                prometheus.wait_for("min(rate(atn_records_in_total[1m])) > 50")
                prometheus.wait_for(f"count(atn_consumer_lag) == {2 * PARTITIONS}")
            rig.catch_up()
            yield prometheus


def test_every_query_of_the_dashboard_has_data(prometheus):
    for panel in PANELS:
        for target in panel["targets"]:
            query = target["expr"].replace("$__rate_interval", "5m")
            prometheus.wait_for(query)
            for series in prometheus.api("query", query=query)["result"]:
                assert set(re.findall(r"{{(\w+)}}", target["legendFormat"])) <= set(series["metric"]), query


def test_the_runbook_names_only_panels_that_exist():
    runbook = " ".join((DEPLOY.parent / "docs/monitoring.md").read_text().split())
    named = set(re.findall(r'panel "(.+?)"', runbook))
    assert named and named <= {panel["title"] for panel in PANELS}


def test_every_rule_runs_on_series_that_exist(prometheus):
    for rule in GROUP["rules"]:
        prometheus.values(rule["expr"])
        # A rule with a misspelled name or label would run too, and never fire.
        for selector in re.findall(r"(?:\w+:)?atn_[\w:]+(?:{.*?})?", rule["expr"]):
            prometheus.wait_for(selector)
    (group,) = prometheus.api("rules")["groups"]
    assert [rule["health"] for rule in group["rules"]] == ["ok"] * len(GROUP["rules"])
    prometheus.wait_for('ALERTS{alertname="AtnDeadLetters",reason="invalid_json",alertstate="firing"}')


def test_the_metrics_follow_the_conventions_of_prometheus(prometheus, rig):
    exposition = rig.workers[0].get("/metrics")[1]
    lint = subprocess.run(["promtool", "check", "metrics"], input=exposition, text=True, capture_output=True)
    assert "atn_consumer_lag{" in exposition
    assert (lint.returncode, lint.stderr) == (0, "")


def test_the_docs_list_every_metric_and_no_other(prometheus, rig):
    served = set(re.findall(r"^# TYPE (atn_\w+)", rig.workers[0].get("/metrics")[1], re.MULTILINE))
    listed = set(re.findall(r"`(atn_\w+)`", (DEPLOY.parent / "docs/monitoring.md").read_text()))
    assert listed == {name for name in served if not name.endswith("_created")}


def test_with_every_worker_dead_lag_is_right_and_alerts_are_on_their_way(prometheus, rig):
    for worker in rig.workers:
        worker.kill()
    rig.send_numbered(1234)
    prometheus.wait_for("topic:atn_consumer_lag:sum == 1234")
    prometheus.wait_for('ALERTS{alertname="AtnNoWorkers"}')
    assert prometheus.values('ALERTS{alertname="AtnLagUnknown"}') == []

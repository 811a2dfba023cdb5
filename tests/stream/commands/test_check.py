import socket

from stream.kafka import client
from stream.kafka.embedded import EmbeddedBroker
from tests.support import atn
from tests.support.audit import Rig
from tests.support.kafka import HOST


def check(*arguments, **variables):
    """The exit status, and each subject's last verdict and detail."""
    result = atn.invoke("check", *arguments, **variables)
    lines = result.stdout.splitlines()
    return result.exit_code, {line[6:18].strip(): (line[:4].strip(), line[20:]) for line in lines}


def test_a_sound_set_up_passes_and_nothing_is_written(broker):
    with Rig(broker) as rig:
        topics = ["--input-topic", rig.input, "--output-topic", rig.output, "--dead-letter-topic", rig.dead]
        status, findings = check("--brokers", broker.address, "--group-id", rig.group, *topics)
        assert rig.read(rig.input) + rig.read(rig.output) + rig.read(rig.dead) == []
    assert status == 0
    assert list(findings) == ["settings", "connection", "input", "output", "dead letters", "group", "model"]
    assert {verdict for verdict, _ in findings.values()} == {"ok"}
    assert findings["model"][1].endswith("as 'you are an idiot'")


def test_every_failure_is_reported_in_one_run(tmp_path):
    (tmp_path / "model.pt").write_text("not a model")
    with EmbeddedBroker() as broker:
        broker.create_topic("user-posts")
        broker.create_topic("normalized-posts")
        status, findings = check(
            "--brokers", broker.address, "--model", tmp_path / "model.pt", ATN_GROUPID="x"
        )
    assert status == 1
    assert [subject for subject, (verdict, _) in findings.items() if verdict == "FAIL"] == [
        "dead letters",
        "model",
    ]
    assert "'user-posts-dead-letter' does not exist" in findings["dead letters"][1]
    assert findings["settings"] == ("warn", "ATN_GROUPID is not a setting; is it meant to be ATN_GROUP_ID?")


def test_a_wrong_setting_is_named():
    status, findings = check(ATN_SESSION_TIMEOUT="soon")
    assert (status, findings["settings"][0]) == (1, "FAIL")
    assert "ATN_SESSION_TIMEOUT" in findings["settings"][1]


def test_an_unreachable_broker_is_named(monkeypatch):
    monkeypatch.setattr(client, "REQUEST_SECONDS", 1)
    with socket.socket() as not_listening:
        not_listening.bind((HOST, 0))
        address = f"{HOST}:{not_listening.getsockname()[1]}"
        status, findings = check("--brokers", address, "--model", "no-model.pt")
    assert (status, findings["connection"][0], findings["topics"][0]) == (1, "FAIL", "skip")
    assert f"cannot reach Kafka at {address}" in findings["connection"][1]

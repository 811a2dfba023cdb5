import json
import os
import re
import time
from collections import Counter
from datetime import UTC, datetime

import pytest

from stream import headers
from stream.errors import BrokerError, SettingsError
from stream.history import log
from stream.history.backfill import Progress, Span
from stream.kafka.admin import Cluster
from stream.settings import Settings
from tests.support.audit import DISGUISED, READ_AS, Rig
from tests.support.stub_worker import KILL_AFTER, WAITS_WHILE
from tests.support.worker import REAL, Worker, wait_for

STUB = (
    "-c",
    "from stream import cli; from stream.hosting import models\n"
    "from tests.support.stub_worker import heed_traps, load_stub\n"
    "models.load_normalizer = load_stub; heed_traps(); cli.main()",
)
HOUR = 3600_000


def ago(hours):
    return int(time.time() * 1000 - hours * HOUR)


def iso(milliseconds):
    return datetime.fromtimestamp(milliseconds / 1000, UTC).isoformat()


@pytest.fixture
def start(tmp_path):
    started = []
    (tmp_path / "model").write_text("00000000")

    def start(rig, *arguments, real=False, **settings):
        usual = {"input_topic": rig.input, "output_topic": rig.output, "dead_letter_topic": rig.dead}
        usual |= {"brokers": rig.cluster.address, "group_id": rig.group}
        usual |= {} if real else {"model": tmp_path / "model"}
        program = (*(("-m", "stream") if real else STUB), "backfill", *arguments)
        started.append(Worker(program=program, **usual | settings))
        return started[-1]

    yield start
    for process in started:
        process.close()


def finish(process):
    assert process.wait() == 0, process.log
    return process.log


def marks(record):
    return {name: value.decode() for name, value in record.headers()}


def backfilled(rig):
    return [record for record in rig.read(rig.output) if headers.BACKFILL in marks(record)]


def written(rig):
    return sum(rig.ends(rig.output).values())


def test_a_span_is_written_once_with_ids_of_its_own_and_the_live_group_is_left_alone(real_kafka, start):
    with Rig(real_kafka) as rig:
        since, until = ago(2), ago(1)
        for stamp in (since - 1, since, until, until - 1, ago(3), ago(0)):
            rig.send({"stamp": stamp, "text": DISGUISED}, key="author", timestamp=stamp, partition=1)
        rig.send(b"not JSON", timestamp=since)
        worker = rig.start_worker()
        rig.catch_up()
        worker.terminate()
        rig.commit({1: 2})
        commits = rig.committed()
        span = ["--from", iso(since), "--until", iso(until)]

        said = finish(start(rig, *span))
        assert "is done; --again" in finish(start(rig, *span))

        events = [json.loads(record.value()) for record in backfilled(rig)]
        assert [(each["stamp"], each["normalized_text"]) for each in events] == [
            (since, READ_AS),
            (until - 1, READ_AS),
        ]
        assert {marks(record)[headers.BACKFILL] for record in backfilled(rig)} == set(
            re.findall(r"backfill (\S+),", said)
        )
        assert "Left out 1: would be a dead letter, for invalid_json." in said
        assert len(rig.read(rig.dead)) == 1

        finish(start(rig, *span, "--again"))
        assert len({marks(record)[headers.ID] for record in rig.read(rig.output)}) == 6 + 2 + 2
        assert rig.committed() == commits


@pytest.mark.parametrize(
    ("policy", "texts"),
    [("delete", ["edited 1", "edited 2", "reborn 2"]), ("compact", ["edited 2", "reborn 2"])],
)
def test_no_post_comes_back_that_was_deleted_or_replaced_since(real_kafka, start, policy, texts):
    with Rig(real_kafka, partitions=1, configs={"input": {"cleanup.policy": policy}}) as rig:
        for text in ["deleted 1", "edited 1", "reborn 1", "reborn", "edited 2", "reborn 2"]:
            key, _, revision = text.partition(" ")
            rig.send({"text": text} if revision else None, key=key, timestamp=ago(1))
        rig.send(None, key="deleted")
        assert "Left out 2: deleted since." in finish(start(rig, "--from", "1h30m", "--until", "30m"))
        assert [event["text"] for event in rig.events()] == texts


def with_a_post_deleted_while_it_is_read(rig, start, gate):
    """A backfill whose model holds that post until the file `gate` is gone."""
    gate.touch()
    rig.send({"text": "first"}, key="bystander")
    rig.send({"text": f"{WAITS_WHILE}{gate}"}, key="post")
    backfill = start(rig, "--from", "1h", batch_size=1)
    backfill.wait_until(lambda: written(rig) == 1, "the first post")
    time.sleep(0.5)
    rig.send(None, key="post")
    return backfill


def test_a_post_that_is_deleted_while_the_model_reads_it_stays_deleted_through_a_stop(
    real_kafka, start, tmp_path
):
    with Rig(real_kafka, partitions=1) as rig:
        backfill = with_a_post_deleted_while_it_is_read(rig, start, gate := tmp_path / "gate")
        # A stop must not come between the copy and its undoing.
        backfill.process.terminate()
        gate.unlink()
        assert backfill.wait() == 1
        assert [record.value() is None for record in rig.read(rig.output)] == [False, False, True]


def test_a_post_that_is_deleted_just_before_a_kill_is_deleted_again_when_the_backfill_goes_on(
    real_kafka, start, tmp_path
):
    with Rig(real_kafka, partitions=1) as rig:
        backfill = with_a_post_deleted_while_it_is_read(rig, start, gate := tmp_path / "gate")
        (backfill.workplace / "trap").write_text(f"{KILL_AFTER}:ProduceRequest")
        gate.unlink()
        assert backfill.wait() < 0
        assert [record.value() is None for record in rig.read(rig.output)] == [False, False]

        assert "Going on" in finish(start(rig, "--from", "1h", batch_size=1))

        assert [record.value() is None for record in rig.read(rig.output)] == [False, False, True]


def test_an_open_transaction_is_waited_for_and_named_if_it_stays_open(real_kafka, start, monkeypatch):
    with Rig(real_kafka, partitions=1) as rig:
        producer = rig.new_producer(transactional_id=rig.group)
        producer.init_transactions(60)
        producer.begin_transaction()
        rig.send_numbered(3, producer)
        rig.send_numbered(3)
        backfill = start(rig, "--from", "1h")
        backfill.wait_until(lambda: "Beginning" in backfill.log, "it began")
        monkeypatch.setattr(log, "OPEN_TRANSACTION_SECONDS", 1)
        with Cluster(settings := Settings(brokers=real_kafka.address)) as cluster:
            progress = Progress(log.Log(settings, cluster, rig.input), rig.group)
            with pytest.raises(BrokerError, match=r"partition 0 .* past offset 0: a producer's transaction"):
                progress.begin(Span.parse("1h", None))
        producer.commit_transaction(60)

        finish(backfill)

        assert_just_the_expected(rig, repeats=0)


def test_a_stopped_backfill_goes_on_with_its_span_in_every_topic_at_its_rate(real_kafka, start):
    with Rig(real_kafka, partitions=2) as rig:
        topics = [rig.input, real_kafka.create_topic(f"{rig.input}-comments", 2)]
        for rig.input in topics:
            rig.send_numbered(200)
        command = rig, "--from", "1h", "--rate", "100"
        stopped = start(*command, input_topic=",".join(topics))
        stopped.wait_until(lambda: written(rig) >= 100, "a quarter")
        assert stopped.terminate() == 1
        assert "the same command goes on" in stopped.log
        rig.send_numbered(10, expected=False)
        began, left = time.monotonic(), 400 - written(rig)

        assert "Going on" in finish(start(*command, input_topic=",".join(topics)))

        assert time.monotonic() - began > left / 100 > 0
        assert_just_the_expected(rig, repeats=0)


def assert_just_the_expected(rig, repeats):
    outputs = backfilled(rig)
    ids = {(json.loads(record.value())["number"], marks(record)[headers.ID]) for record in outputs}
    assert Counter(number for number, _ in ids) == Counter(rig.expected)
    assert len({marks(record)[headers.BACKFILL] for record in outputs}) == 1
    assert len(outputs) - len(ids) <= repeats
    return len(outputs) - len(ids)


@pytest.mark.chaos
@pytest.mark.timeout(900)
def test_100_000_posts_beside_live_traffic_with_a_kill_halfway(real_kafka, start):
    rate = 200
    with Rig(real_kafka, partitions=6, program=REAL) as rig:
        rig.send_numbered(1000, expected=False, timestamp=ago(3))
        rig.send_numbered(100_000, timestamp=ago(1))
        span = set(rig.expected)
        worker = rig.start_worker(session_timeout=30)
        rig.catch_up(600)

        def lag():
            committed = sum(rig.committed().values())
            return sum(rig.ends(rig.input).values()) - committed

        def watch_until(condition, lags):
            wait_for(lambda: lags.append(lag()) or condition(), "the backfill", 600)

        def by_backfill():
            return written(rig) - worker.metric("atn_records_out_total")

        alone, beside = [], []
        with rig.traffic(rate, at_least=0):
            watch_until(lambda: len(alone) > 100, alone)
            killed = start(rig, "--from", "2h", "--until", "30m", real=True)
            watch_until(lambda: by_backfill() > 50_000, beside)
            killed.kill()
            assert by_backfill() < 100_000
            resumed = start(rig, "--from", "2h", "--until", "30m", real=True)
            watch_until(lambda: resumed.process.poll() is not None, beside)
        assert "Going on" in finish(resumed)
        rig.catch_up()
        assert worker.metric("atn_records_out_total") == rig.numbered
        rig.expected = span
        repeated = assert_just_the_expected(rig, repeats=4000)
    print(f"{repeated:,} repeated; live lag at most {max(alone)} alone and {max(beside)} beside the backfill")
    # Workers commit once a second.
    assert max(beside) < max(alone) + 2 * rate


@pytest.mark.parametrize(("text", "seconds"), [("90s", 90), ("1h", 3600), ("1.5h", 5400), ("1d2h30m", 95400)])
def test_a_duration_counts_back_from_now(text, seconds):
    assert time.time() - Span.parse(text, None).since / 1000 == pytest.approx(seconds, abs=5)


def test_an_iso_time_is_local_unless_it_names_its_zone(monkeypatch):
    with monkeypatch.context() as patch:
        patch.setitem(os.environ, "TZ", "EST5")
        time.tzset()
        span = Span.parse("2020-01-01T00:00Z", "2020-01-01 00:00")
    time.tzset()
    assert str(span) == "from 2020-01-01T00:00:00Z until 2020-01-01T05:00:00Z"


@pytest.mark.parametrize(
    ("since", "until", "cause"),
    [
        ("60", None, "neither a time"),
        ("", None, "neither a time"),
        ("1h", "yesterday", "--until: 'yesterday'"),
        ("1h", "2h", "not after --from"),
        ("9999-01-01", None, "in the future"),
    ],
)
def test_a_span_that_is_none_is_refused(since, until, cause):
    with pytest.raises(SettingsError, match=cause):
        Span.parse(since, until)


@pytest.mark.chaos
def test_a_backfill_needs_only_its_stated_rights_and_names_each_that_it_lacks(secured_kafka, start):
    with Rig(secured_kafka, partitions=2) as rig:
        rig.send_numbered(10)
        login = secured_kafka.login("OAUTHBEARER")

        def refusal(*arguments):
            process = start(rig, "--from", "1h", *arguments, **login)
            assert (process.wait(), "Traceback" in process.log) == (1, False), process.log
            return process.log

        for topic in (rig.input, rig.output, rig.dead):
            secured_kafka.grant("Describe", "topic", topic)
        assert "DescribeConfigs on it, or give --compacted" in refusal()
        assert f"the group '{rig.group}-backfill-" in refusal("--not-compacted")
        secured_kafka.grant("Read", "group", f"{rig.group}-backfill-", "prefixed")
        secured_kafka.grant("Write", "topic", rig.output)
        assert f"'{rig.input}': grant this user Read" in refusal("--not-compacted")
        secured_kafka.grant("Read", "topic", rig.input)
        finish(start(rig, "--from", "1h", "--not-compacted", **login))
        assert_just_the_expected(rig, repeats=0)

import json
import logging

import pytest

from stream import logs


@pytest.fixture
def configure(monkeypatch):
    """Configures logging for one test, and then gives pytest its own handlers and levels back."""
    monkeypatch.setattr(logging.root, "handlers", [])
    levels = {logger: logger.level for logger in map(logging.getLogger, ("", *logs.OWN_PACKAGES))}
    yield logs.configure_logging
    logging.captureWarnings(False)
    for logger, level in levels.items():
        logger.setLevel(level)


def test_off_a_terminal_each_entry_is_one_line_of_json(configure, capsys):
    configure("auto", "info")

    logging.getLogger("stream.any").info("two\n%s", "lines", extra={"partitions": [1, 2]})

    [line] = capsys.readouterr().err.splitlines()
    entry = json.loads(line)
    assert entry.pop("time").endswith("+00:00")
    assert entry == {"level": "info", "logger": "stream.any", "message": "two\nlines", "partitions": [1, 2]}


def test_text_carries_no_escape_code(configure, capsys):
    configure("text", "info")

    logging.getLogger("stream.any").warning("topic %s", "\x1b[2J\n", extra={"records": 3})

    assert capsys.readouterr().err.endswith(" WARNING topic \\x1b[2J\\n  records=3\n")


def test_libraries_never_log_details_and_do_not_repeat_themselves(configure, capsys):
    configure("json", "debug")

    for attempt in range(100):
        logging.getLogger("aiokafka.conn").debug("a request with a password")
        logging.getLogger("aiokafka.conn").error("attempt %d failed", attempt)

    assert [json.loads(line)["message"] for line in capsys.readouterr().err.splitlines()] == [
        "attempt 0 failed"
    ]


def test_a_throttle_reports_what_it_held_back(monkeypatch):
    clock = iter([0, 1, 2, 61])
    throttle = logs.Throttle(60)

    with monkeypatch.context() as patched:
        patched.setattr(logs.time, "monotonic", lambda: next(clock))
        answers = [throttle.due("a", 5), throttle.due("a", 7), throttle.due("b"), throttle.due("a")]

    assert answers == [5, 0, 1, 8]

import os
import signal
import stat
import subprocess
import sys

import pytest

from normalizer.placing import OutputError, put_in_place


@pytest.fixture(autouse=True)
def usual_umask_and_no_draft_left(tmp_path):
    before = os.umask(0o022)
    yield
    os.umask(before)
    assert not list(tmp_path.glob("*.partial"))


def write(path, made_from=(), content=b"new"):
    with put_in_place(path, made_from) as file:
        file.write(content)


def made(path, mode=0o644):
    path.write_bytes(b"old")
    path.chmod(mode)
    return path


def test_the_old_file_stays_until_the_end_and_after_a_failure(tmp_path):
    path = made(tmp_path / ("é" * 127))
    with pytest.raises(ZeroDivisionError), put_in_place(path) as file:
        file.write(b"half")
        (draft,) = tmp_path.glob("*.partial")
        assert stat.S_IMODE(draft.stat().st_mode) == 0o600
        raise ZeroDivisionError
    assert path.read_bytes() == b"old"
    write(path)
    assert path.read_bytes() == b"new"


@pytest.mark.parametrize("way", ["name", "link", "hard link", "open file"])
def test_an_input_is_never_replaced(tmp_path, way):
    path = made(tmp_path / "posts")
    (tmp_path / "link").symlink_to(path)
    (tmp_path / "hard link").hardlink_to(path)
    with path.open("rb") as file, pytest.raises(OutputError, match="also an input"):
        write(path, [None, {"name": path, "open file": file}.get(way, tmp_path / way)])
    assert path.read_bytes() == b"old"


@pytest.mark.parametrize(
    ("source", "old", "expected"),
    [
        (0o600, None, 0o600),
        (0o640, None, 0o640),
        (0o444, None, 0o644),
        (0o777, None, 0o644),
        (0o600, 0o644, 0o600),
        (0o644, 0o600, 0o600),
        (0o664, 0o664, 0o664),
    ],
)
def test_an_output_is_no_more_open_than_its_input_or_the_old_file(tmp_path, source, old, expected):
    if old:
        made(tmp_path / "out", old)
    write(tmp_path / "out", [made(tmp_path / "in", source)])
    assert stat.S_IMODE((tmp_path / "out").stat().st_mode) == expected


def test_what_one_group_may_read_is_not_opened_to_another(tmp_path, monkeypatch):
    source = made(tmp_path / "in", 0o640)
    mode, inode, device, links, user, group, *rest = source.stat()
    foreign = os.stat_result((mode, inode, device, links, user, group + 1, *rest))
    monkeypatch.setattr(os, "fstat", lambda _: foreign)
    monkeypatch.setattr(os, "chown", lambda *_: None)
    with source.open("rb") as file:
        write(tmp_path / "out", [file])
    assert stat.S_IMODE((tmp_path / "out").stat().st_mode) == 0o600


def test_a_link_is_replaced_and_what_it_led_to_stays(tmp_path):
    (tmp_path / "current").symlink_to(made(tmp_path / "first"))
    write(tmp_path / "current")
    assert [(tmp_path / name).read_bytes() for name in ("first", "current")] == [b"old", b"new"]


def test_a_pipe_is_written_to(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    reader = os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK)
    write(tmp_path / "pipe")
    assert os.read(reader, 10) == b"new"
    os.close(reader)


@pytest.mark.parametrize(
    ("name", "cause"), [(".", "it is a folder"), ("absent/out", "a folder that you may")]
)
def test_a_place_that_cannot_be_is_refused(tmp_path, name, cause):
    with pytest.raises(OutputError, match=cause):
        write(tmp_path / name)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP, signal.SIGINT])
def test_a_stopped_process_leaves_the_old_file_and_no_draft(tmp_path, number):
    program = f"""
import pathlib, signal, sys
from normalizer.placing import put_in_place
signal.signal(signal.SIGHUP, signal.SIG_DFL), signal.signal(signal.SIGINT, signal.default_int_handler)
with put_in_place(pathlib.Path(sys.argv[1])) as file:
    file.write(b"half")
    signal.raise_signal({number})
"""
    path = made(tmp_path / "out")
    assert subprocess.run([sys.executable, "-c", program, path], capture_output=True).returncode == -number
    assert (list(tmp_path.iterdir()), path.read_bytes()) == ([path], b"old")

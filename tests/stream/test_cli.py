import gzip
import re
from importlib import metadata

import pytest

from stream.cli import COMMANDS
from tests.support.atn import invoke, run

NAMES = [name for names in COMMANDS.values() for name in names]


def test_help_lists_every_command_and_imports_nothing_heavy():
    done = run("--help", PYTHONPROFILEIMPORTTIME="1")
    imported = set(re.findall(r"\| +(\w+)$", done.stderr, re.MULTILINE))
    assert "typer" in imported
    assert not imported & {"torch", "faust", "aiokafka", "transformers", "numpy"}
    assert set(NAMES) <= set(done.stdout.split())


@pytest.mark.parametrize("name", NAMES)
def test_each_command_has_help(name):
    result = invoke(name, "--help")
    assert (result.exit_code, f"{name} [OPTIONS]" in result.stdout) == (0, True)


def test_the_version_is_the_distributions():
    assert invoke("--version").stdout == f"atn {metadata.version('adversarial-text-normalizer')}\n"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["normalize", "absent.jsonl"], "cannot read absent.jsonl: No such file"),
        (["normalize", "."], "Is a directory"),
        (["normalize", "--text-fields", "a..b"], "'a..b' is not a dotted path"),
        (
            ["explain", "--profile", "[/x]", "text"],
            "unknown profile '[/x]'; the profiles are standard, paper",
        ),
        (["normalize", "--model", "posts.gz"], "posts.gz"),
    ],
)
def test_a_mistake_is_one_line_and_a_failing_status(tmp_path, arguments, cause):
    (tmp_path / "posts.gz").write_bytes(gzip.compress(b"{}"))
    done = run(*arguments, cwd=tmp_path)
    (line,) = done.stderr.splitlines()
    assert (done.returncode, done.stdout) == (1, "")
    assert line.startswith("atn: ")
    assert cause in line

"""Runs the examples of the README and the docs.

A `pycon` block is a doctest. In a `console` block, a line that starts with `$ ` goes to bash, and the lines
under it are what it must print, with `...` for anything. A page's examples share one namespace and one empty
folder. Commands that need a broker, the network or minutes belong in a `sh` block, which is not run.
"""

import doctest
import re
import subprocess
from pathlib import Path

import pytest

from tests.support.atn import clean_environment

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]

BLOCK = re.compile(r"^```(?P<language>\w*)\n(?P<body>.*?)^```$", re.MULTILINE | re.DOTALL)
# A command goes on after a backslash at the end of its line.
COMMAND = re.compile(r"^\$ (?P<command>(?:.*\\\n)*.*)\n(?P<output>(?:(?!\$ ).*\n)*)", re.MULTILINE)
LINK = re.compile(r"\]\((?!\w+:)(?P<path>[^)#\s]*)(?:#(?P<anchor>[^)\s]+))?\)")
MATCHING = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def examples(page):
    return [block for block in BLOCK.finditer(page.read_text()) if block["language"] in ("pycon", "console")]


def prose(page):
    return BLOCK.sub("", page.read_text())


def run_console(body):
    assert body.startswith("$ "), f"a console block starts with a command:\n{body}"
    for example in COMMAND.finditer(body):
        done = subprocess.run(
            ["bash", "-o", "pipefail", "-c", example["command"]],
            env=clean_environment(PYTHONUNBUFFERED="1"),
            input="",
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            check=False,
        )
        report = f"$ {example['command']}\n{done.stdout}\nThe page says:\n{example['output']}"
        assert doctest.OutputChecker().check_output(example["output"], done.stdout, MATCHING), report
        assert done.returncode == 0 or "atn: " in example["output"], report


def run_pycon(body, namespace, name):
    test = doctest.DocTestParser().get_doctest(body, namespace, name, name, 0)
    report = []
    failed, attempted = doctest.DocTestRunner(optionflags=MATCHING).run(
        test, out=report.append, clear_globs=False
    )
    assert attempted, f"a pycon block has no example:\n{body}"
    assert not failed, "".join(report)
    return test.globs


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_the_examples_print_what_the_page_says(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {}
    for block in examples(page):
        if block["language"] == "console":
            run_console(block["body"])
        else:
            namespace = run_pycon(block["body"], namespace, page.name)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for link in LINK.finditer(prose(page)):
        target = page.parent / link["path"] if link["path"] else page
        assert target.exists(), link[0]
        if link["anchor"] and target.suffix == ".md":
            headings = re.findall(r"^#+ (.*)", prose(target), re.MULTILINE)
            anchors = [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
            assert link["anchor"] in anchors, link[0]


@pytest.mark.parametrize("body", ["$ echo one\ntwo\n", "$ false\n", "$ echo unexpected\n", "echo one\n"])
def test_a_wrong_console_example_is_caught(body):
    with pytest.raises(AssertionError):
        run_console(body)


def test_a_wrong_python_example_is_caught():
    with pytest.raises(AssertionError, match="Expected"):
        run_pycon(">>> 1 + 1\n3\n", {}, "page.md")

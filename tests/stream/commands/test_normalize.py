import json
import os
import pty
import select
import subprocess
import tracemalloc

import pytest

from normalizer import Normalizer
from normalizer.cache import default_model
from normalizer.textfiles import TextFileError
from stream.commands.support import options
from stream.commands.support.files import BATCH_BYTES, read_batches
from stream.errors import SettingsError
from tests.support.atn import BIN, clean_environment, invoke
from tests.support.events import VALIDATOR, ToyModel, read_event, transform

POSTS = '{"id": 1, "text": "h1 café"}\n{"id": 2, "text": "fine 😀"}\n'


def texts(result):
    return [read_event(line)["normalized_text"] for line in result.stdout_bytes.splitlines()]


class TestFiles:
    @pytest.fixture(autouse=True)
    def toy_model(self, monkeypatch):
        monkeypatch.setattr(options, "load_normalizer", lambda *_: ToyModel())

    @pytest.mark.parametrize(
        "content",
        [
            POSTS.encode("utf-8-sig"),
            POSTS.replace("\n", "\r\n").encode("utf-16"),
            POSTS.encode("utf-16-be"),
            POSTS.replace("\n", "\r").encode(),
            ("\n" + POSTS.replace("\n", "\n \t\n")).encode(),
            POSTS.rstrip().encode(),
        ],
        ids=["bom", "utf-16 crlf", "utf-16 bare", "cr", "blank lines", "no last newline"],
    )
    def test_a_file_as_people_save_it_reads_like_a_clean_one(self, tmp_path, content):
        (tmp_path / "posts").write_bytes(content)
        result = invoke("normalize", tmp_path / "posts")
        assert (result.exit_code, result.stderr, texts(result)) == (0, "", ["hi café", "fine 😀"])
        assert result.stdout == invoke("normalize", input=POSTS).stdout

    def test_bad_lines_are_named_and_the_rest_go_on(self):
        result = invoke("normalize", "-", input='{"text":"a"}\n\n{"text":\n[1]\n{"text":"h1"}\n')
        assert (result.exit_code, texts(result)) == (1, ["a", "hi"])
        first, second, summary = result.stderr.splitlines()
        assert first.startswith("atn: line 3: not valid JSON")
        assert second == "atn: line 4: the value is an array, not a JSON object"
        assert summary.startswith("atn: 2 lines left out")

    def test_order_and_line_numbers_hold_across_batches(self):
        lines = [json.dumps({"text": f"n{number:o}".replace("1", "x")}) for number in range(20_000)]
        result = invoke("normalize", input="\n".join([*lines, "oops"]))
        outputs = [json.loads(line)["normalized_text"] for line in result.stdout.splitlines()]
        assert outputs == [json.loads(line)["text"] for line in lines]
        assert "line 20001:" in result.stderr

    @pytest.mark.parametrize(
        ("content", "advice"),
        [
            ("you are an 1d1ot", "use --plain"),
            (json.dumps([{"text": "a"}]), "use jq -c '.[]'"),
            (json.dumps([{"text": "a"}], indent=2), "use jq -c '.[]'"),
            (json.dumps({"text": "a"}, indent=2), "use jq -c ."),
            ('{"text": "cut sh', "1 line left out"),
        ],
    )
    def test_another_format_is_told_its_fix(self, content, advice):
        assert invoke("normalize", input=content).stderr.endswith(advice + "\n")

    def test_plain_lines_come_back_one_for_one(self):
        result = invoke("normalize", "--plain", input='h1 \n\n{"a": "\\"}\tx\n', ATN_TEXT_FIELDS="body")
        assert (result.exit_code, result.stdout) == (0, 'hi \n\n{"a": "\\"}\tx\n')

    def test_another_encoding_is_named_once(self):
        result = invoke("normalize", input=b'{"text":"a"}\n' + b'{"text":"caf\xe9"}\n' * 3)
        assert (result.exit_code, texts(result)[1]) == (0, "caf\ufffd")
        (warning,) = result.stderr.splitlines()
        assert warning.startswith("atn: line 2: not valid UTF-8")

    def test_a_wrong_field_is_told_the_flag(self):
        assert "1 of 1 event; --text-fields" in invoke("normalize", input='{"body":"h1"}').stderr

    def test_fields_and_edits_follow_the_workers_variables(self):
        result = invoke(
            "normalize", input='{"a":{"b":"h1"}}', ATN_TEXT_FIELDS="a.b", ATN_INCLUDE_EDITS="true"
        )
        event = read_event(result.stdout_bytes)
        assert (event["a"]["normalized_b"], event["normalization"]["edits"][0]["field"]) == ("hi", "a.b")

    def test_a_failure_of_the_model_keeps_the_line_and_shows_in_the_status(self):
        result = invoke("normalize", "--plain", input="h1\nBOOM h1\n")
        assert (result.exit_code, result.stdout) == (1, "hi\nBOOM h1\n")
        assert result.stderr == "atn: line 2: kept as typed, because the model failed (RuntimeError)\n"

    def test_an_enormous_line_is_refused_unread_after_the_lines_before_it(self, tmp_path):
        with (tmp_path / "posts").open("w+b") as file:
            file.write(b"fine\n")
            file.truncate(200 * 2**20)
            file.seek(0)
            batches = read_batches(file, show_progress=False)
            assert next(batches) == [(1, b"fine")]
            with pytest.raises(TextFileError, match="line 2 is longer than 16,777,216 characters"):
                next(batches)
            assert file.tell() < 17 * 2**20

    @pytest.mark.parametrize("source", ["flags", "variables", "file"])
    def test_the_workers_options_give_the_workers_events(self, source, tmp_path):
        given = {
            "text_fields": "tags[]",
            "html_fields": "a",
            "markdown_fields": "b",
            "output_mode": "replace",
        }
        (tmp_path / "atn.toml").write_text("".join(f'{name} = "{given[name]}"\n' for name in given))
        flags = {
            "flags": [f"--{name.replace('_', '-')}={given[name]}" for name in given],
            "file": ["--config", tmp_path / "atn.toml"],
        }.get(source, [])
        variables = {f"ATN_{name.upper()}": given[name] for name in given if source == "variables"}
        event = {"tags": ["h1"], "a": "<h1>h1</h1>", "b": "`h1` h1"}
        output = json.loads(invoke("normalize", *flags, input=json.dumps(event), **variables).stdout)
        assert output == transform(event, **given)
        assert (output["tags"], output["a"], output["b"]) == (["hi"], "<h1>hi</h1>", "`h1` hi")

    def test_memory_does_not_grow_with_the_file(self, tmp_path):
        path = tmp_path / "posts"
        path.write_bytes((b"a" * 999 + b"\n") * 30_000)
        tracemalloc.start()
        with path.open("rb") as file:
            count = sum(len(batch) for batch in read_batches(file, show_progress=False))
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        assert count == 30_000
        assert peak < 4 * BATCH_BYTES


class TestRealModel:
    POST = '{"text": "you are an 1d10t, 𝐟𝐫𝐢𝐞𝐧𝐝"}'

    @pytest.mark.parametrize(
        ("flags", "variables", "expected"),
        [
            (["--edits"], {}, "you are an idiot, friend"),
            (["--profile", "paper"], {"ATN_PROFILE": "standard"}, "you are an 1d10t, friend"),
            ([], {"ATN_PROFILE": "paper", "ATN_DISABLE": "fonts, homoglyphs"}, "you are an 1d10t, 𝐟𝐫𝐢𝐞𝐧𝐝"),
            (
                ["--disable", "fonts", "--disable", "homoglyphs"],
                {"ATN_MODEL": ""},
                "you are an idiot, 𝐟𝐫𝐢𝐞𝐧𝐝",
            ),
        ],
    )
    def test_flags_and_variables_choose_the_defenses(self, flags, variables, expected):
        assert texts(invoke("normalize", *flags, input=self.POST, **variables)) == [expected]

    @pytest.mark.parametrize("flags", [[], ["--html-fields", "text"]])
    def test_explain_gives_each_edit_with_its_confidence(self, flags):
        text = "you are an 1d10t, 𝐟𝐫𝐢𝐞𝐧𝐝"
        output = invoke("normalize", "--plain", "--explain", *flags, input=text).stdout
        VALIDATOR.validate(event := json.loads(output))
        (result,) = Normalizer.load()([text])
        assert [(edit["replacement"], edit["confidence"]) for edit in event["normalization"]["edits"]] == [
            (edit.replacement, round(confidence, 3))
            for edit, confidence in zip(result.edits, result.confidences, strict=True)
        ]

    def test_signals_tell_a_hidden_term_from_a_plain_one(self):
        output = invoke("normalize", "--signals", input='{"text":"you idiot"}\n{"text":"you 1d10t"}').stdout
        plain, hidden = (json.loads(line)["normalization"] for line in output.splitlines())
        assert (plain["score"], plain["revealed"]) == (0, [])
        assert hidden["score"] > 0.5
        assert [(term["term"], term["start"], term["end"]) for term in hidden["revealed"]] == [
            ("idiot", 4, 9)
        ]

    def test_jobs_keep_the_order(self):
        lines = [f"post {number} is here" for number in range(30_000)]
        output = invoke("normalize", "--plain", "--jobs", 2, input="\n".join(lines)).stdout
        assert [line.split()[1] for line in output.splitlines()] == [line.split()[1] for line in lines]

    def test_an_optional_defense_is_switched_on_by_name(self):
        post = '{"text": "you are a 🐀"}'
        assert texts(invoke("normalize", input=post)) == ["you are a 🐀"]
        assert texts(invoke("normalize", input=post, ATN_ENABLE="emoji_words")) == ["you are a rat"]

    def test_a_long_text_still_gets_the_character_stage(self):
        result = invoke("normalize", "--max-length", 10, input=self.POST)
        assert texts(result) == ["you are an 1d10t, friend"]
        assert read_event(result.stdout_bytes)["normalization"]["skipped"] == "too_long"

    def test_an_unknown_defense_gets_the_list(self):
        with pytest.raises(SettingsError, match=r"'leet'.*leetspeak"):
            invoke("normalize", "--disable", "fonts,leet", input="")


def read_until(descriptor, wanted):
    seen = b""
    while wanted not in seen:
        assert select.select([descriptor], [], [], 120)[0], seen
        seen += (more := os.read(descriptor, 4096))
        assert more, seen
    return seen


def start(*arguments, **streams):
    environment = clean_environment(ATN_MODEL=str(default_model()), TERM="xterm")
    return subprocess.Popen([BIN / "atn", "normalize", *arguments], env=environment, bufsize=0, **streams)


def test_a_slow_pipe_is_answered_at_once_with_progress_on_the_terminal_and_a_closed_one_ends_quietly():
    screen, terminal = pty.openpty()
    with start("--plain", stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=terminal) as process:
        process.stdin.write(b"you are an 1d10t\n")
        assert read_until(process.stdout.fileno(), b"\n") == b"you are an idiot\n"
        read_until(screen, b"1 lines")
        process.stdout.close()
        process.stdin.write(b"nobody reads this\n")
        process.stdin.close()
        # The bar gives the cursor back as it ends.
        shown = read_until(screen, b"\x1b[?25h")
        process.wait(60)
    os.write(terminal, b"the end")
    assert b"Broken" not in shown + read_until(screen, b"the end")
    os.close(screen), os.close(terminal)


def test_a_post_cannot_send_escape_codes_to_a_terminal(tmp_path):
    (tmp_path / "posts").write_text("a \x1b[2J b \x9b2J c\nthe end\n")
    screen, terminal = pty.openpty()
    # With no defense that removes controls, they reach the output.
    with start("--plain", "--disable", "invisible", tmp_path / "posts", stdout=terminal):
        shown = read_until(screen, b"the end")
    os.close(screen), os.close(terminal)
    assert rb"a \x1b[2J b \x9b2J c" in shown

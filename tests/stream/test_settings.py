import os
import re
from pathlib import Path

import pytest

from stream.errors import SettingsError
from stream.settings import Settings, load_settings, misspelled_variables

DOCS = Path(__file__).parents[2] / "docs" / "settings.md"


@pytest.fixture(autouse=True)
def environment(monkeypatch):
    for name in [name for name in os.environ if name.startswith("ATN_")]:
        monkeypatch.delenv(name)

    def set_variables(**variables):
        for name, value in variables.items():
            monkeypatch.setenv(name, value)

    return set_variables


def test_a_flag_overrides_its_variable_only_when_given(environment):
    environment(ATN_GROUP_ID="from-variable", ATN_INPUT_TOPIC="from-variable")

    settings = load_settings(group_id="from-flag", input_topic=None)

    assert (settings.group_id, settings.input_topic) == ("from-flag", "from-variable")


def test_values_are_read_as_people_write_them(environment):
    environment(
        ATN_TEXT_FIELDS=" post.title, text,", ATN_LOG_LEVEL="WARNING", ATN_MODEL="", ATN_INCLUDE_EDITS="1"
    )

    settings = load_settings(disable=["typos,repeats", "accents"])

    assert settings.text_fields == ("post.title", "text")
    assert settings.disable == ("typos", "repeats", "accents")
    assert (settings.log_level, settings.model, settings.include_edits) == ("warning", None, True)


@pytest.mark.parametrize(
    ("variables", "words"),
    [
        ({"ATN_HTTP_PORT": "70000"}, "ATN_HTTP_PORT: it should be less than or equal to 65535"),
        ({"ATN_SESSION_TIMEOUT": "45000"}, "ATN_SESSION_TIMEOUT: it should be less than or equal to 3600"),
        ({"ATN_STALL_TIMEOUT": "nan"}, "ATN_STALL_TIMEOUT"),
        ({"ATN_BATCH_SIZE": "0"}, "ATN_BATCH_SIZE"),
        ({"ATN_START_AT": "middle"}, "ATN_START_AT: it should be 'earliest' or 'latest'"),
        ({"ATN_INPUT_TOPIC": "user posts\n"}, "ATN_INPUT_TOPIC: 'user posts\\n' is no topic name"),
        ({"ATN_OUTPUT_TOPIC": "user-posts"}, "ATN_INPUT_TOPIC and ATN_OUTPUT_TOPIC are both 'user-posts'"),
        ({"ATN_DEAD_LETTER_TOPIC": "normalized-posts"}, "ATN_OUTPUT_TOPIC and ATN_DEAD_LETTER_TOPIC"),
        ({"ATN_TEXT_FIELDS": "post..title"}, "ATN_TEXT_FIELDS: the text field 'post..title'"),
        ({"ATN_DISABLE": "leet"}, "ATN_DISABLE: unknown defense 'leet'; the defenses are accents"),
        ({"ATN_PROFILE": "strict"}, "ATN_PROFILE: unknown profile 'strict'"),
        ({"ATN_DISABLE": "typos", "ATN_ENABLE": "typos"}, "both name 'typos'"),
        ({"ATN_SASL_PASSWORD": "hunter2"}, "ATN_SASL_PASSWORD is set, but"),
    ],
)
def test_a_wrong_setting_is_named_in_one_line(environment, variables, words):
    environment(**variables)

    with pytest.raises(SettingsError) as raised:
        load_settings()

    assert words in str(raised.value)
    assert "\n" not in str(raised.value) and "hunter2" not in str(raised.value)


def test_only_near_misses_count_as_misspelled(environment):
    environment(ATN_BROKER="a", ATN_GROUP_ID="b", ATN_WORKER_SERVICE_HOST="c", ATN_PORT="d")

    assert misspelled_variables() == {"ATN_BROKER": "ATN_BROKERS"}


def test_the_docs_list_every_setting_with_its_default():
    documented = dict(re.findall(r"^\| `(ATN_\w+)` \| (.*?) ?\|", DOCS.read_text(), re.MULTILINE))

    def shown(default):
        text = ",".join(default) if isinstance(default, tuple) else "" if default is None else str(default)
        return f"`{text.lower() if isinstance(default, bool) else text}`" if text else ""

    assert documented == {
        f"ATN_{name.upper()}": shown(field.default) for name, field in Settings.model_fields.items()
    }

"""Every setting of the worker, read from `ATN_*` variables and checked before any work starts."""

import difflib
import os
import re
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, ValidationError, field_validator, model_validator
from pydantic_settings import NoDecode

from normalizer.catalog import DEFAULT_MAX_LENGTH, check_profile, mask_of
from stream.errors import SettingsError
from stream.events import parse_text_fields
from stream.kafka.connection import HIGHEST_PORT, ConnectionSettings, variable

TOPIC_FIELDS = ("input_topic", "output_topic", "dead_letter_topic")
TOPIC_NAME = re.compile(r"[A-Za-z0-9._-]{1,249}")
# Kafka's timeouts are 32-bit milliseconds, and a longer wait than this is surely in the wrong unit.
LONGEST_TIMEOUT_SECONDS = 3600
# Kubernetes sets variables such as ATN_WORKER_PORT for services, so only near misses count as typos.
TYPO_SIMILARITY = 0.85

Names = Annotated[tuple[str, ...], NoDecode]


class Settings(ConnectionSettings):
    input_topic: str = "user-posts"
    output_topic: str = "normalized-posts"
    dead_letter_topic: str = "user-posts-dead-letter"
    group_id: str = Field(default="text-normalizer", min_length=1)
    start_at: Literal["earliest", "latest"] = "earliest"
    compression: Literal["none", "gzip", "snappy", "lz4", "zstd"] = "none"

    text_fields: Names = ("text",)
    include_edits: bool = False

    model: Path | None = None
    profile: str | None = None
    disable: Names = ()
    enable: Names = ()
    max_length: int = Field(default=DEFAULT_MAX_LENGTH, ge=1)

    batch_size: int = Field(default=4000, ge=1)
    batch_interval: float = Field(default=0, ge=0, le=1)
    session_timeout: float = Field(default=45, ge=1, le=LONGEST_TIMEOUT_SECONDS)
    stall_timeout: float = Field(default=60, ge=2, le=LONGEST_TIMEOUT_SECONDS)

    http_host: str = "127.0.0.1"
    http_port: int = Field(default=6066, ge=0, le=HIGHEST_PORT)
    log_format: Literal["auto", "json", "text"] = "auto"
    log_level: Literal["debug", "info", "warning", "error"] = "info"

    @property
    def topics(self) -> tuple[str, str, str]:
        return self.input_topic, self.output_topic, self.dead_letter_topic

    @field_validator("start_at", "compression", "log_format", "log_level", mode="before")
    @classmethod
    def _accept_capitals(cls, choice: object) -> object:
        return choice.strip().lower() if isinstance(choice, str) else choice

    @field_validator("text_fields", "disable", "enable", mode="before")
    @classmethod
    def _split_at_commas(cls, given: str | list[str] | tuple[str, ...]) -> list[str]:
        listed = given if isinstance(given, str) else ",".join(given)
        return [name.strip() for name in listed.split(",") if name.strip()]

    @field_validator(*TOPIC_FIELDS)
    @classmethod
    def _require_topic_name(cls, name: str) -> str:
        if not TOPIC_NAME.fullmatch(name) or name in {".", ".."}:
            raise ValueError(f"{name!r} is no topic name; use up to 249 letters, digits, '.', '_' and '-'")
        return name

    @field_validator("text_fields")
    @classmethod
    def _require_paths(cls, paths: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(field.path for field in parse_text_fields(paths))

    @field_validator("disable", "enable")
    @classmethod
    def _require_known_defenses(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        mask_of(names)
        return names

    @field_validator("profile")
    @classmethod
    def _require_known_profile(cls, profile: str | None) -> str | None:
        return None if profile is None else check_profile(profile)

    @model_validator(mode="after")
    def _forbid_contradictions(self) -> Self:
        fields_by_topic: dict[str, str] = {}
        for field, topic in zip(TOPIC_FIELDS, self.topics, strict=True):
            if (first := fields_by_topic.setdefault(topic, field)) != field:
                raise ValueError(
                    f"{variable(first)} and {variable(field)} are both {topic!r}; they must differ"
                )
        if both := sorted(set(self.disable) & set(self.enable)):
            raise ValueError(f"ATN_DISABLE and ATN_ENABLE both name {both[0]!r}; keep one")
        return self


def load_settings(**flags: Any) -> Settings:
    """The environment's settings under the given flags. A flag of None was not given."""
    try:
        return Settings(**{name: value for name, value in flags.items() if value is not None})
    except ValidationError as error:
        problems = []
        for problem in error.errors(include_input=False):
            message = problem["msg"].removeprefix("Value error, ").replace("Input should", "it should")
            problems.append(f"{variable(str(problem['loc'][0]))}: {message}" if problem["loc"] else message)
        raise SettingsError("; ".join(problems)) from None


def misspelled_variables() -> dict[str, str]:
    """Variables that are no setting but look like one, each with the setting that it looks like."""
    known = [variable(field) for field in Settings.model_fields]
    unknown = [name for name in os.environ if name.startswith("ATN_") and name.upper() not in known]
    return {
        name: likely
        for name in unknown
        for likely in difflib.get_close_matches(name, known, n=1, cutoff=TYPO_SIMILARITY)
    }
